import csv
import shlex
import shutil
from typing import NamedTuple

import pytest
from threadpoolctl import threadpool_limits

import profund
from profund.cli import main


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.code == 0, self.err
        return list(csv.DictReader(self.out.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))

    @property
    def error(self):
        """The one line of a failure, which must be the last word and an expected one."""
        *messages, line = self.err.splitlines()
        assert line.startswith("profund: error: ")
        assert "unexpected" not in line
        assert all(text.startswith("profund: ") and "error:" not in text for text in messages)
        assert not self.out
        return line


@pytest.fixture(scope="session")
def model_folder(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for method in ("combined", "nearest", "hamming"):
        model = profund.train(toy.sequences, toy.labels, method=method, folds=0, **toy.tools)
        model.save(folder / f"{method}.model")
    return folder


@pytest.fixture
def run(toy, model_folder, tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder with the toy files, the models and `encoder`."""
    for folder in (toy.folder, model_folder):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    shutil.copytree(toy.encoder, tmp_path / "encoder")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("profund.runtime.usable_cores", lambda: 1)

    def run(line):
        return Run(main(shlex.split(line)), *capsys.readouterr())

    with threadpool_limits(1):
        yield run
