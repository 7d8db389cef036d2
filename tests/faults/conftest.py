from functools import partial

import numpy as np
import pytest
import synthetic
from faults.rig import Process
from faults.spy import BATCH

from profund.cli import main
from profund.jobs import predicting
from profund.jobs.learning import train
from profund.runtime import Runtime


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A folder with proteins, labels, a library, an encoder, a model and its predictions."""
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    families = synthetic.ancestors(rng, 4)
    chains = synthetic.chains(rng, families, 150)
    known, new = chains[:40], [chain.sequence for chain in chains[40:]]
    synthetic.write_fasta(folder / "proteins.faa", [*new, *new[::14], "", "MKV"])
    rows = (f"{i}\t{chain.domains[0].family}\n" for i, chain in enumerate(known))
    (folder / "labels.tsv").write_text("id\tlabel\n" + "".join(rows))
    train(
        synthetic.write_fasta(folder / "known.faa", [chain.sequence for chain in known]),
        folder / "labels.tsv",
        library=synthetic.write_stockholm(folder / "library.sto", rng, families),
        encoder=synthetic.tiny_encoder(folder / "encoder"),
        folds=0,
        runtime=Runtime(cache=False),
    ).save(folder / "toy.model")
    return folder


@pytest.fixture(scope="session")
def predict(data):
    """The arguments that write `out.jsonl`, which holds every digit of the evidence."""
    return ["predict", data / "proteins.faa", "-m", data / "toy.model", "-o", "out.jsonl"]


@pytest.fixture(scope="session")
def unbroken(predict, tmp_path_factory):
    """What those arguments write when nothing goes wrong."""
    output = tmp_path_factory.mktemp("unbroken") / "out.jsonl"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(predicting, "BATCH_RESIDUES", BATCH)
        assert main([*map(str, predict[:-1]), str(output), "--no-cache"]) == 0
    return output.read_bytes()


@pytest.fixture
def python(tmp_path, tmp_path_factory):
    """Starts processes in `tmp_path`, and kills those that outlive the test."""
    started = []

    def start(module, *arguments, **settings):
        notes = tmp_path_factory.mktemp("notes")
        started.append(Process(notes, module, arguments, cwd=tmp_path, **settings))
        return started[-1]

    yield start
    for process in started:
        process.kill()


@pytest.fixture
def profund(python):
    return partial(python, "profund")


@pytest.fixture
def written(tmp_path):
    """The bytes of `out.jsonl`, which must be alone in its folder."""

    def read():
        assert [path.name for path in tmp_path.iterdir()] == ["out.jsonl"]
        return (tmp_path / "out.jsonl").read_bytes()

    return read
