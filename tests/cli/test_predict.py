import gzip
import io
import json
import sys
from pathlib import Path

import polars
import pytest
import synthetic
from toy import CLASSES

PREDICT = "predict new.faa -m combined.model"


def test_the_columns_and_calls(run, toy):
    rows = run(f"{PREDICT} -m nearest.model").rows
    own = [
        f"{m}{suffix}" for m in ("combined", "nearest") for suffix in ("", "_confidence", "_all")
    ]
    assert list(rows[0]) == ["id", "length", *own, "domains", "note"]
    for row, (id, sequence) in zip(rows, toy.new.items(), strict=True):
        label, confidence = id.partition("_")[0], float(row["combined_confidence"])
        assert (row["id"], int(row["length"]), row["note"]) == (id, len(sequence), "")
        assert row["combined"] == row["nearest"] == row["nearest_all"] == label
        assert 0.5 < confidence < 1
        assert row["combined_all"] == f"{label}:{confidence:.3f}"
        assert row["nearest_confidence"] == ""
    found = run("domains new.faa --library segments.faa").rows
    spans = [f"{hit['name']}:{hit['start']}-{hit['end']}" for hit in found]
    assert ";".join(row["domains"] for row in rows).split(";") == spans


def test_every_record_gets_its_row_in_order(run, toy, rng):
    kinase, protease, *_ = toy.new.values()
    records = [
        ("007", kinase, "kinase", ""),
        ("NA", "", "", "empty sequence"),
        ("007", protease.lower() + "*", "protease", ""),
        ("sp|P1|X_HUMAN", "X" * 50, "", "only X"),
        ("short", "ACGT", "", "too short"),
        ("stop", f"{kinase}*U", "kinase", "internal stop"),
        ("=1+1", kinase, "kinase", ""),
        ("orphan", synthetic.random_protein(rng, 90), "", "nearest: "),
    ]
    Path("odd.faa").write_text("".join(f">{id} text\n{text}\n" for id, text, *_ in records))
    rows = run("predict odd.faa -m nearest.model -m hamming.model -m combined.model").rows
    for row, (id, _, label, note) in zip(rows, records, strict=True):
        assert (row["id"], row["nearest"]) == (id, label)
        assert note in row["note"] if note else not row["note"]
        if id != "orphan":
            assert row["combined"] == label
            assert bool(row["hamming"]) == bool(row["combined_confidence"]) == bool(label)


def test_a_compressed_pipe_reads_like_the_file(run, monkeypatch):
    data = gzip.compress(Path("new.faa").read_bytes())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
    assert run("predict - -m combined.model").rows == run(PREDICT).rows


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_other_tables_hold_the_same(run, suffix):
    assert run(f"{PREDICT} -o out.{suffix}") == (0, "", "")
    table = getattr(polars, f"read_{'excel' if suffix == 'xlsx' else suffix}")(
        f"out.{suffix}", columns=["id", "combined_confidence"]
    )
    assert table.rows() == [(r["id"], float(r["combined_confidence"])) for r in run(PREDICT).rows]


def test_json_lines_hold_the_evidence(run, toy):
    assert run(f"{PREDICT} -o out.jsonl").code == run(f"{PREDICT} --ranked -o too.jsonl").code == 0
    assert Path("out.jsonl").read_text() == Path("too.jsonl").read_text()
    records = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    assert [record["id"] for record in records] == list(toy.new)
    assert any(record["calls"]["combined"]["neighbours"] for record in records)
    for record in records:
        call, parts = record["calls"]["combined"], record["calls"]["combined"]["breakdown"]
        chances = [entry["probability"] for entry in call["ranking"]]
        assert record["schema_version"] == 1
        assert sorted(entry["label"] for entry in call["ranking"]) == list(CLASSES)
        assert chances == sorted(chances, reverse=True)
        assert (chances[0], sum(chances)) == pytest.approx((call["confidence"], 1), abs=1e-5)
        terms = [parts[name] for name in ("baseline", "domains", "homologues", "embedding")]
        assert sum(terms) == pytest.approx(parts["score"], abs=1e-5)
        voters = {(vote["family"], *span) for vote in parts["votes"] for span in vote["spans"]}
        assert voters == {(d["family"], d["start"], d["end"]) for d in record["domains"]}
        for neighbour in call["neighbours"]:
            assert neighbour["labels"] == [toy.labels[neighbour["id"]]] == [call["label"]]
            assert 0 < neighbour["identity"] < 1


def test_ranked_classes_with_distances_and_neighbours(run, toy):
    synthetic.write_fasta(Path("two.faa"), {"one": toy.new["pump_2"], "none": ""})
    rows = run("predict two.faa -m nearest.model -m combined.model --ranked").rows
    nearest, combined, missing = rows[:3], rows[3:6], rows[6:]
    assert [row["rank"] for row in nearest] == ["1", "2", "2"]
    assert [float(row["distance"]) for row in nearest] == pytest.approx([0, 1, 1], abs=1e-6)
    assert nearest[0]["label"] == toy.labels[nearest[0]["neighbour"]] == "pump"
    assert not any(row["probability"] for row in nearest)
    assert sum(float(row["probability"]) for row in combined) == pytest.approx(1)
    assert [(r["id"], r["rank"], r["note"]) for r in missing] == [
        ("none", "", "empty sequence")
    ] * 2


def test_another_library_changes_the_domains_shown_and_no_call(run):
    Path("other.faa").write_text(Path("segments.faa").read_text().replace(" fam", " clan"))
    for own, other in zip(
        run(PREDICT).rows, run(f"{PREDICT} --library other.faa").rows, strict=True
    ):
        assert other == own | {"domains": own["domains"].replace("fam", "clan")}


def test_domains_from_a_table_of_hits(run, toy):
    assert run("train proteins.faa labels.tsv --method svm --hits hits.tsv -o m").code == 0
    for row in run("predict proteins.faa -m m --hits hits.tsv").rows:
        spans = ["{}:{}-{}".format(*domain) for domain in toy.chains[row["id"]].domains]
        assert (row["m"], row["domains"]) == (toy.labels[row["id"]], ";".join(spans))
    mismatched = run("predict new.faa -m m --hits hits.tsv")
    assert "warning: hits.tsv: no id in it" in mismatched.err
    assert all(not row["m"] and "domain" in row["note"] for row in mismatched.rows)


def test_a_terminal_gets_a_readable_table_with_ids_as_text(run, toy, monkeypatch):
    synthetic.write_fasta(Path("one.faa"), {"[red]a\x1b[2J": toy.new["pump_2"]})
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = run("predict one.faa -m combined.model").out
    assert all(text in shown for text in ("[red]a", "pump", "%", "fam2"))
    assert not any(text in shown for text in ("\t", "\x1b[2J"))


def test_a_report_leaves_the_table_as_it_is(run):
    assert (
        run(f"{PREDICT} -m nearest.model --html r").rows == run(f"{PREDICT} -m nearest.model").rows
    )
    assert "<html" in Path("r").read_text("utf-8")
