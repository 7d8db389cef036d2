"""Inputs that are large, long, or far larger than they look."""

import gzip
import zipfile

import pytest
import synthetic

from profund.features.batch import BATCH_RESIDUES
from profund.proteins import MAX_LENGTH

pytestmark = pytest.mark.oracle

CAP = {"memory": 700 * 10**6}


def bomb(path, head, unit, megabytes=2000):
    """A gzip file of many members, which takes no time to make."""
    member = gzip.compress(unit * (10**6 // len(unit)))
    path.write_bytes(gzip.compress(head) + member * megabytes)
    return path


@pytest.mark.parametrize(("command", "most"), [("domains", 60_000), ("predict", 20_000)])
def test_memory_does_not_grow_with_the_input(profund, data, unbroken, tmp_path, rng, command, most):
    tool = {"domains": ("--library", data / "library.sto"), "predict": ("-m", data / "toy.model")}
    pool = synthetic.random_protein(rng, most + 30)
    runs = []
    for count in (most // 10, most):
        path = synthetic.write_fasta(
            tmp_path / str(count), [pool[i : i + 30] for i in range(count)]
        )
        options = {
            "batch_residues": BATCH_RESIDUES // 10,
            "env": {"PROFUND_CACHE": f"{count}.cache"},
        }
        runs.append(profund(command, path, *tool[command], **options))
    small, large = (int(*run.ends().noted("peak")) for run in runs)
    assert large < 1.05 * small
    assert len(runs[1].work) == 10 * len(runs[0].work)


def test_the_longest_known_protein(profund, data, tmp_path, rng):
    ends = "".join((data / "known.faa").read_text().splitlines()[1:4:2])
    synthetic.write_fasta(tmp_path / "titin", [synthetic.random_protein(rng, 35_000) + ends])
    arguments = "predict", "titin", "-m", data / "toy.model", "-o", "out", "--threads", 1
    profund(*arguments, **CAP).ends()
    row = (tmp_path / "out").read_text().splitlines()[1].split("\t")
    assert row[1] == str(35_000 + len(ends)) and "fam" in row[-2]


@pytest.mark.parametrize(
    ("head", "unit", "words"),
    [
        (b">a\n", b"MKV", f"limit of {MAX_LENGTH:,} residues"),
        (b">a\n", b"MKVLAAGIWCDE" * 5 + b"\n", f"limit of {MAX_LENGTH:,} residues"),
        (b">", b"a", "over the limit"),
    ],
    ids=["line", "record", "header"],
)
def test_a_bomb_for_proteins(profund, data, tmp_path, head, unit, words):
    path = bomb(tmp_path / "bomb", head, unit)
    profund("domains", path, "--library", data / "library.sto", **CAP).fails(1, words)


@pytest.mark.parametrize("unit", [b"x", b"0\tkinase\n"], ids=["line", "rows"])
def test_a_bomb_for_labels(profund, data, tmp_path, unit):
    path = bomb(tmp_path / "bomb", b"id\tlabel\n", unit)
    profund("train", data / "known.faa", path, "-o", "out", **CAP).fails(1, "over the limit")


def test_a_bomb_for_a_library(profund, data, tmp_path):
    path = bomb(tmp_path / "bomb", b">a family\n", b"MKV", 1100)
    profund("domains", data / "known.faa", "--library", path, **CAP).fails(1, "limit")


@pytest.mark.parametrize("option", ["-m", "--library"])
def test_a_bomb_for_an_archive(profund, data, tmp_path, option):
    with zipfile.ZipFile(tmp_path / "bomb", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", "{}")
        archive.writestr("0.npy", bytes(1000))
        archive.getinfo("0.npy").file_size = 5 << 30  # all that is read of it
    command = "predict" if option == "-m" else "domains"
    profund(command, data / "known.faa", option, "bomb", **CAP).fails(1, "more than the limit")
