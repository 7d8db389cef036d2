"""The back end for GPUs, on the CPU."""

import threading
from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest
import synthetic

from profund.cli import main
from profund.encoder.prepared import load_encoder
from profund.errors import ProfundError, UsageError
from profund.features.batch import Batch
from profund.features.embedding import Embedder
from profund.jobs.learning import train
from profund.jobs.predicting import predict
from profund.methods import Method
from profund.proteins import Protein
from profund.runtime import Runtime
from profund.workers import Workers

DEVICE = "torch:cpu"
oracle = pytest.mark.oracle


@pytest.fixture
def embedder(encoder_folder):
    return Embedder(load_encoder(encoder_folder), DEVICE)


@pytest.fixture
def memory(monkeypatch):
    """Gives the device room for so many tokens, and returns the lengths in each batch that fits."""
    import torch

    from profund.encoder.torch_network import TorchNetwork

    forward = TorchNetwork._forward

    def limit(tokens):
        batches = []

        def limited(network, batch):
            if len(batch) * max(map(len, batch)) > tokens:
                raise torch.OutOfMemoryError
            batches.append(list(map(len, batch)))
            return forward(network, batch)

        monkeypatch.setattr(TorchNetwork, "_forward", limited)
        return batches

    return limit


def views(embedder, sequences):
    steps = []
    records = list(embedder.compute(sequences, Workers(2, steps.append)))
    assert sum(steps) == pytest.approx(1)
    return embedder.views(records).astype(np.float32)


@oracle
@pytest.mark.parametrize("length", [0, 1, 45, 2100])
def test_states_match_the_cpus(embedder, rng, length):
    sequence = synthetic.random_protein(rng, length)
    found, expected = embedder.states(sequence), Embedder(embedder.encoder).states(sequence)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    errors = np.linalg.norm(found - expected, axis=2) / np.linalg.norm(expected, axis=2)
    assert errors.max() < 0.05


@oracle
def test_batches_are_sorted_and_shrink_and_padding_changes_nothing(embedder, memory, rng):
    sequences = [*synthetic.random_proteins(rng, 70, 1, 120), ""]
    alone = np.concatenate([views(embedder, [sequence]) for sequence in sequences])
    batches = memory(700)
    np.testing.assert_allclose(views(embedder, sequences), alone, atol=0.005)
    lengths = [length for batch in batches for length in batch]
    assert lengths == sorted(lengths, reverse=True) and len(lengths) == len(sequences)
    assert 5 < len(batches) < 20


@oracle
def test_no_room_for_one_protein(embedder, memory):
    memory(50)
    with pytest.raises(ProfundError, match="too little free memory"):
        views(embedder, ["MKV", "MKV" * 20])


def test_it_has_a_key_of_its_own(embedder):
    assert embedder.key != Embedder(embedder.encoder).key
    assert embedder.key == Embedder(embedder.encoder, "cuda:1").key


@oracle
def test_a_model_works_on_either_back_end(encoder_folder, rng):
    families = synthetic.ancestors(rng, 4, 40, 60)
    classes = list(families) * 65
    chains = (synthetic.chain(rng, families, [name], 0.8).sequence for name in classes)
    proteins = [(str(row), sequence) for row, sequence in enumerate(chains)]
    labels = {str(row): name for row, name in enumerate(classes[:60])}
    runtimes = Runtime(), Runtime(device=DEVICE)
    options = {"method": Method(evidence=("embedding",)), "encoder": encoder_folder, "folds": 0}
    library = synthetic.write_segments(encoder_folder.with_name("segments"), rng, families)
    for runtime in runtimes:
        model = train(proteins[:60], labels, runtime=runtime, **options)
        first, second = (
            np.array([p.calls["model"].label for p in predict(proteins[60:], model, **tools)])
            for tools in ({"library": library, "runtime": r} for r in runtimes)
        )
        assert np.mean(first == second) >= 0.99
        assert np.mean(first == classes[60:]) > 0.5


@oracle
def test_an_absent_device_is_one_line_before_any_work(monkeypatch, capsys):
    import torch

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert main(["predict", "never-read.faa", "--device", "cuda"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "finds no CUDA device" in line
    with pytest.raises(UsageError, match="cannot use the device torch:abacus"):
        Runtime(device="torch:abacus")


@dataclass
class Calling:
    """A source that only calls a function."""

    key: str
    function: object
    offloaded: bool = False
    cost = 1
    dtype = np.dtype(np.uint8)

    def compute(self, sequences, workers):
        self.function(workers)
        return [np.zeros(1, np.uint8)] * len(sequences)


def test_the_cpu_searches_while_the_device_works():
    meeting = threading.Barrier(2, timeout=60)
    sources = [Calling(key, lambda _: meeting.wait(), key == "gpu") for key in ("gpu", "search")]
    batch = Batch([Protein("1", "MKV")], sources, Workers(1), None)
    assert all(len(batch[source]) == 1 for source in sources)


def test_an_interruption_stops_the_device_too():
    started = threading.Event()

    def endless(workers):
        started.set()
        for _ in count():
            workers.advance(0)

    def interrupted(workers):
        started.wait()
        raise KeyboardInterrupt

    sources = [Calling("gpu", endless, offloaded=True), Calling("search", interrupted)]
    with pytest.raises(KeyboardInterrupt):
        Batch([Protein("1", "MKV")], sources, Workers(1), None)
