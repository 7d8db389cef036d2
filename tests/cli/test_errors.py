"""Exit codes, one-line errors, and outputs that a failure leaves alone."""

import gzip
import json
import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import synthetic
from toy import write_rows

import profund
from profund.errors import DataError

TOOLS = "--library segments.faa --encoder encoder"
READERS = [
    f"predict {{}} -m combined.model {TOOLS} -o kept",
    f"train {{}} labels.tsv {TOOLS} -o kept",
    f"evaluate {{}} labels.tsv {TOOLS} --json kept",
    "domains {} --library segments.faa -o kept",
    "search {} proteins.faa -o kept",
    "search proteins.faa {} -o kept",
    "features {} --kind pairs -o kept",
    "reduce {} -o kept",
    "split {} -o kept",
    "library build {} --discover -o kept",
]
COMMANDS = "predict train evaluate domains search features reduce split library"


def fails(run, line, code=1):
    Path("kept").write_text("earlier results")
    before = sorted(Path().iterdir())
    result = run(line)
    assert result.code == code, result.err
    assert Path("kept").read_text() == "earlier results"
    assert sorted(Path().iterdir()) == before
    return result.error


@pytest.mark.parametrize("line", READERS)
def test_bad_proteins_are_named_with_the_cause(run, line):
    clean = Path("proteins.faa").read_bytes()
    faults = {
        "missing": (None, "No such file"),
        "empty": (b"", "empty"),
        "genes": (b">gene\n" + b"ATGGCTAGCTTAGGC" * 20, "gene caller"),
        "cut.gz": (gzip.compress(clean)[:-200], "truncated"),
        "late": (clean + b">last\nMKV?LL\n", "'last'"),
        "prose": (b"Dear colleague,\n", "not FASTA"),
    }
    for name, (content, cause) in faults.items():
        if content is not None:
            Path(name).write_bytes(content)
        error = fails(run, line.format(name))
        assert name in error
        assert cause in error


@pytest.mark.parametrize("command", ["train {} -o kept", "evaluate {} --json kept"])
def test_labels_that_cannot_be_learned_are_refused(run, toy, command):
    write_rows(Path("strangers"), [(f"q{id}", label) for id, label in toy.labels.items()])
    write_rows(Path("alike"), [(id, "kinase") for id in toy.labels])
    Path("twice.faa").write_text(Path("proteins.faa").read_text() + ">p0\nMKVLAAGIVGLLLAW\n")
    for arguments, cause in {
        "proteins.faa": "no labels",
        "proteins.faa missing": "No such file",
        "proteins.faa strangers": "do not match",
        "proteins.faa alike": "only one class",
        "twice.faa labels.tsv": "'p0' is repeated",
        "proteins.faa labels.tsv --rows train": "split column",
        "proteins.faa labels.tsv --hierarchy doted": "dotted",
        "proteins.faa labels.tsv --hierarchy labels.tsv": "not an OBO file",
        "proteins.faa labels.tsv --library labels.tsv": "expected HMMER profiles",
    }.items():
        assert cause in fails(run, command.format(f"{TOOLS} {arguments}"))


def test_the_independent_test_needs_a_split(run):
    line = f"evaluate proteins.faa labels.tsv --protocol independent {TOOLS}"
    assert "split column" in fails(run, line)


def test_records_that_are_all_empty_cannot_be_compared(run):
    Path("blank.faa").write_text(">a\n>b\n")
    assert "empty" in fails(run, "reduce blank.faa -o kept")


def test_a_damaged_or_newer_model_is_refused(run):
    whole = Path("combined.model").read_bytes()
    Path("cut.model").write_bytes(whole[: len(whole) // 2])
    Path("holed.model").write_bytes(whole[:300] + bytes(50) + whole[350:])
    with zipfile.ZipFile("newer.model", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": "profund model", "version": 999}))
    assert run("library build segments.faa --keep-segments -o own.library").code == 0
    for name, cause in {
        "cut.model": "damaged",
        "holed.model": "damaged",
        "labels.tsv": "not a profund model",
        "newer.model": "upgrade",
        "own.library": "found a profund library",
        "membrain": "membrane",
    }.items():
        error = fails(run, f"predict new.faa -m {name} {TOOLS} -o kept")
        assert name in error
        assert cause in error


def test_a_model_runs_on_copies_of_its_own_library_only(run, rng):
    assert not run("train proteins.faa labels.tsv --method svm --library segments.faa -o m").code
    expected = run("predict new.faa -m m").rows
    Path("copy.gz").write_bytes(gzip.compress(Path("segments.faa").read_bytes()))
    synthetic.write_segments(Path("segments.faa"), rng, synthetic.ancestors(rng, 6))
    assert "moved or changed" in fails(run, "predict new.faa -m m --library segments.faa -o kept")
    Path("segments.faa").unlink()
    assert "--library" in fails(run, "predict new.faa -m m -o kept")
    assert run("predict new.faa -m m --library copy.gz").rows == expected


def test_a_model_refuses_another_encoder(run):
    synthetic.tiny_encoder(Path("other"), seed=1)
    assert "other weights" in fails(
        run, "predict new.faa -m combined.model --encoder other -o kept"
    )


def test_a_model_trained_on_hits_asks_for_them(run):
    train = "train proteins.faa labels.tsv --method nearest --hits {} -o {}"
    assert run(train.format("hits.tsv", "m")).code == 0
    assert "--hits" in fails(run, f"predict new.faa -m m {TOOLS} -o kept")
    write_rows(Path("foreign.tsv"), [("protein", "family"), ("q1", "fam0")])
    assert "no id in it" in fails(run, train.format("foreign.tsv", "kept"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("frobnicate", "frobnicate"),
        ("predict", "PROTEINS"),
        ("predict new.faa --colour", "--colour"),
        ("predict new.faa -m nearest.model --threads 0", "threads"),
        ("predict new.faa -m nearest.model -m nearest.model", "two columns"),
        ("predict new.faa -m nearest.model -o new.faa", "overwrite an input"),
        ("predict new.faa -m nearest.model -o nearest.model", "overwrite an input"),
        ("train proteins.faa labels.tsv", "--output"),
        ("train proteins.faa labels.tsv -o labels.tsv", "overwrite an input"),
        ("train proteins.faa labels.tsv -o m.model.gz", "compressed already"),
        ("train proteins.faa labels.tsv -o kept --method forest", "nearest"),
        ("train proteins.faa labels.tsv -o kept --method svm --kernel cubic", "cubic"),
        ("train proteins.faa labels.tsv -o kept --method svm -C 0", "C"),
        ("train proteins.faa labels.tsv -o kept --evidence hunch", "embedding"),
        ("train proteins.faa labels.tsv -o kept --folds 1", "2 folds"),
        ("train proteins.faa labels.tsv -o kept --folds 0 --html r.html", "cross-validation"),
        ("train proteins.faa labels.tsv -o kept --hits hits.tsv --library segments.faa", "both"),
        ("evaluate proteins.faa single.tsv --rows trian", "trian"),
        ("evaluate proteins.faa labels.tsv --protocol bootstrap", "jackknife"),
        ("evaluate proteins.faa labels.tsv --json kept --html kept", "same path"),
        ("features new.faa --kind shape", "pseaac"),
        ("features new.faa --kind pseaac --lambda -1", "-1"),
        ("features new.faa --kind domains --cutoff strict", "sbase-a"),
        ("features new.faa --kind pairs -o m.npz.gz", "compressed already"),
        ("search new.faa new.faa --evalue 0", "E-value"),
        ("reduce new.faa --identity 0.3", "percentage"),
        ("library fetch smart", "pfam"),
        ("library build segments.faa -o own.library.xz", "compressed already"),
    ],
)
def test_bad_usage_exits_with_2(run, line, cause):
    assert cause in fails(run, line, 2)


def test_an_output_that_cannot_be_written_fails_before_the_work(run, monkeypatch):
    monkeypatch.delattr("profund.jobs.learning.train")
    assert "cannot write" in fails(run, "train proteins.faa labels.tsv -o nowhere/m.model")


def test_debug_gives_the_traceback(run):
    with pytest.raises(DataError, match="No such file"):
        run("reduce missing --debug")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_exits_with_130_and_leaves_no_draft(run, monkeypatch, stop):
    monkeypatch.setattr(
        "profund.outputs.predictions.table_row", lambda _: signal.raise_signal(stop)
    )
    before = sorted(Path().iterdir())
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # off in background jobs
    try:
        assert run("predict new.faa -m nearest.model -o out.tsv") == (130, "", "")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert sorted(Path().iterdir()) == before


def test_a_reader_that_has_seen_enough_is_no_failure(run, monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        patch.setattr(sys, "stderr", sys.stderr)  # Typer replaces both
        assert run("features proteins.faa --kind pairs") == (0, "", "")


def test_the_version_and_the_commands_are_listed(run):
    assert run("--version") == (0, f"profund {profund.__version__}\n", "")
    bare = run("")
    assert bare.code == 2
    assert all(f"  {command} " in bare.err for command in COMMANDS.split())


def test_help_loads_nothing_slow():
    script = (
        "import sys; from profund.cli import main\n"
        f"assert not any(main([*c, '--help']) for c in [[], *zip({COMMANDS.split()})])\n"
        "assert not {'numpy', 'scipy', 'numba', 'polars', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_blast_row_with_shifted_columns_is_refused(run):
    numbers = (40.5, 86, 40, 1, 5, 90, 3, 88, 2e-21, 70.5)
    write_rows(Path("blast"), [("p0", "fam0", *numbers), ("p1", "fam", "one", *numbers)])
    assert "line 2" in fails(run, "features proteins.faa --kind domains --hits blast -o kept")


def test_a_table_of_proteins_without_labels_says_so(run, toy):
    write_rows(Path("bare.tsv"), [("id", "sequence"), *toy.sequences.items()])
    assert "no column of labels" in fails(run, "train bare.tsv -o kept")
    assert len(run("split bare.tsv").rows) == 45
