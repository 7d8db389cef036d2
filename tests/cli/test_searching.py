"""domains, search, features and library."""

from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
import synthetic
from scipy import sparse
from sklearn.datasets import load_svmlight_file

import profund
from profund.predictions import Domain

DOMAINS = "domains proteins.faa --library segments.faa"


def assert_finds_the_planted_domains(rows, toy):
    planted = {(id, d.family): d for id, chain in toy.chains.items() for d in chain.domains}
    found = {(row["id"], row["family"]): row for row in rows}
    assert set(found) <= set(planted)
    assert len(found) >= 0.95 * len(planted)
    for key, row in found.items():
        middle = (planted[key].start + planted[key].end) / 2
        assert 1 <= int(row["start"]) < middle < int(row["end"]) <= len(toy.sequences[key[0]])


def test_domains_as_a_table(run, toy):
    rows = run(DOMAINS).rows
    assert list(rows[0]) == ["id", "family", "name", "start", "end", "score", "evalue"]
    assert_finds_the_planted_domains(rows, toy)
    strict = run(f"{DOMAINS} --evalue 1e-15").rows
    assert 0 < len(strict) < len(rows)
    assert all(float(row["evalue"]) <= 1e-15 for row in strict)


def test_domains_as_gff3_with_reserved_characters_escaped(run, toy):
    synthetic.write_fasta(Path("one.faa"), {"#a;b": toy.sequences["p6"]})
    Path("named.faa").write_text(Path("segments.faa").read_text().replace(" fam0", " fam0 x=y; z"))
    line = "domains one.faa --library named.faa"
    assert run(f"{line} -o out.gff3").code == 0
    header, *features = Path("out.gff3").read_text().splitlines()
    assert [header, *features] == run(f"{line} --gff").out.splitlines()
    assert (header, len(features)) == ("##gff-version 3", 2)
    for feature, row in zip(features, run(line).rows, strict=True):
        seqid, _, kind, start, end, _, _, _, text = feature.split("\t")
        attributes = dict(map(unquote, pair.split("=")) for pair in text.split(";"))
        assert (seqid, kind, start, end) == ("%23a%3Bb", "protein_match", row["start"], row["end"])
        assert (attributes["Name"], attributes["family"]) == (row["name"], row["family"])


def test_search_writes_the_twelve_columns_of_blast(run, toy):
    sequence = toy.sequences["p0"]
    synthetic.write_fasta(Path("query.faa"), {"q": sequence[10:], "empty": ""})
    rows = [line.split("\t") for line in run("search query.faa proteins.faa").out.splitlines()]
    size = len(sequence)
    expected = ["q", "p0", 100, size - 10, 0, 0, 1, size - 10, 11, size]
    assert rows[0][:10] == list(map(str, expected))
    assert all(len(row) == 12 and float(row[10]) <= 0.01 for row in rows)
    assert {toy.labels[row[1]] for row in rows} == {"kinase"}
    bits = [float(row[11]) for row in rows]
    assert len(bits) > 1
    assert bits == sorted(bits, reverse=True)


@pytest.mark.parametrize(
    ("kind", "width"),
    [("domains", 6), ("composition", 20), ("pairs", 400), ("pseaac", 25), ("embedding", 32)],
)
def test_features_are_the_same_in_each_format(run, toy, kind, width):
    synthetic.write_fasta(Path("some.faa"), toy.new | {"empty": ""})
    line = f"features some.faa --kind {kind} --lambda 5 --library segments.faa --encoder encoder"
    rows = run(line).rows
    table = np.array([list(row.values())[1:] for row in rows], float)
    assert table.shape == (10, width)
    assert table.any(axis=1).tolist() == [True] * 9 + [False]
    assert run(f"{line} -o m.npz").code == run(f"{line} -o m.svmlight").code == 0
    with np.load("m.npz") as saved:
        assert saved["rows"].tolist() == [row["id"] for row in rows] == [*toy.new, "empty"]
        assert ["id", *saved["columns"]] == list(rows[0])
        matrix = sparse.load_npz("m.npz").toarray() if kind == "domains" else saved["matrix"]
    np.testing.assert_allclose(matrix, table, rtol=1e-6)
    light, _ = load_svmlight_file("m.svmlight", n_features=width, zero_based=False)
    np.testing.assert_allclose(light.toarray(), table, rtol=1e-6)


@pytest.mark.parametrize("option", ["--binary", "--cutoff paper-b", "--cutoff sbase-a"])
def test_domain_vectors_are_binary_or_raw_scores(run, option):
    rows = run(f"features new.faa --kind domains --library segments.faa {option}").rows
    values = {float(cell) for row in rows for cell in list(row.values())[1:]} - {0}
    assert min(values) > 70 if "sbase" in option else values == {1}


@pytest.mark.parametrize("option", ["", "--keep-segments"])
def test_a_built_library_finds_the_domains(run, toy, option):
    assert "6 families" in run(f"library build segments.faa -o own.library {option}").err
    assert_finds_the_planted_domains(run("domains proteins.faa --library own.library").rows, toy)


def test_the_papers_cut_offs_are_not_for_profiles(run):
    assert run("library build segments.faa -o own.library").code == 0
    result = run("features new.faa --kind domains --library own.library --cutoff sbase-a")
    assert result.code == 2
    assert "segment libraries" in result.error


def test_the_list_shows_what_is_installed(run, cache_root, monkeypatch):
    monkeypatch.setattr("profund.library.catalogue.BUNDLED", Path.cwd())
    library = profund.build_library("segments.faa", "builtin.library", keep_segments=True)
    builtin, pfam = run("library list").rows
    assert list(builtin.values())[:4] == ["builtin", "installed", "6", library.checksum[:12]]
    assert (pfam["name"], pfam["state"]) == ("pfam", "not fetched")
    assert run("domains proteins.faa").rows == run(DOMAINS).rows
    assert "library fetch pfam" in run("domains new.faa --library pfam").error


def test_gff3_escapes_nothing_but_what_is_reserved(tmp_path):
    domain = Domain("F1", "3'-5' [β] hairpin, 50%", 1, 9, 20.0, 1e-5)
    profund.write_domains([(profund.Protein("a~é|1", ""), [domain])], tmp_path / "out.gff3")
    seqid, *_, text = (tmp_path / "out.gff3").read_text("utf-8").splitlines()[1].split("\t")
    assert (seqid, text.split(";")[1]) == ("a%7E%C3%A9|1", "Name=3'-5' [β] hairpin%2C 50%25")
