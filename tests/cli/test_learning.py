import json
from collections import Counter, defaultdict
from pathlib import Path

import pytest
import synthetic
from toy import CLASSES, write_rows

import profund

TOOLS = "--library segments.faa --encoder encoder"


def one_table(toy):
    rows = [(id, toy.labels[id], sequence) for id, sequence in toy.sequences.items()]
    return write_rows(Path("both.tsv"), [("Entry", "Label", "Sequence"), *rows])


def strict_json(path):
    return json.loads(Path(path).read_text(), parse_constant=pytest.fail)


def test_training_prints_a_figure_and_saves_the_model(run, toy):
    result = run(f"train {one_table(toy)} -o own.model --folds 3 {TOOLS}")
    assert result.out.startswith("combined: accuracy ")
    assert "45 proteins by 3-fold cross-validation" in result.out
    assert result.out.strip().endswith(profund.load_model("own.model").validation)
    assert [row["own"] for row in run("predict new.faa -m own.model").rows] == [*CLASSES] * 3


def test_the_method_takes_its_options(run):
    options = (
        "--method complement --kernel polynomial -C 5 --gamma 0.5 --degree 2 --no-abstain "
        "--cutoff paper-b --binary --lambda 3 --weight 0.1 --coupling grantham --evidence domains"
    )
    assert run(f"train proteins.faa labels.tsv -o m --folds 0 {TOOLS} {options}")[:2] == (0, "")
    settings = {
        "cutoff": "paper-b",
        "binary": True,
        "lag": 3,
        "weight": 0.1,
        "coupling": "grantham",
    }
    expected = profund.Method(
        "complement", "polynomial", 5, 0.5, 2, False, ("domains",), **settings
    )
    assert profund.load_model("m").method == expected


def test_test_rows_are_left_out_on_request_and_otherwise_pointed_out(run):
    line = "train proteins.faa single.tsv --method hamming --folds 0 -o m"
    assert "--rows" in run(line).err
    assert "--rows" not in run(f"{line} --rows Train,valid").err
    assert len(profund.load_model("m").exemplars.ids) == 33


def test_an_evaluation_in_words_and_in_json(run):
    result = run(
        f"evaluate proteins.faa labels.tsv --method combined --method svm {TOOLS} --json e"
    )
    report = strict_json("e")
    assert (report["n"], report["protocol"], report["method"]) == (45, "clusters", "combined")
    for key in ("coverage", "accuracy", "accuracy_any_tied", "macro_f1", "micro_auprc"):
        assert 0.8 < round(report[key], 9) <= 1
    assert 0 <= report["ece"] < 0.3
    assert {name: c["members"] for name, c in report["per_class"].items()} == dict.fromkeys(
        CLASSES, 15
    )
    assert [(m["method"], m["ece"] is None) for m in report["methods"]] == [
        ("combined", False),
        ("svm", True),
    ]
    assert [b["method"] for b in report["baselines"]] == ["best-hit", "commonest", "random"]
    assert {d["family"] for d in report["telling_domains"]["kinase"]} == {"fam0", "fam3"}
    assert all(word in result.out for word in ("svm", "commonest", "macro-F1", *CLASSES))


def test_json_on_standard_output_is_alone_there(run):
    line = "evaluate proteins.faa several.tsv --method simca --protocol independent --json -"
    report = json.loads(run(line).out)
    assert (report["n"], report["multilabel"]) == (12, True)


def test_an_evaluation_without_any_call(run, rng):
    synthetic.write_segments(Path("foreign.faa"), rng, synthetic.ancestors(rng, 1))
    options = "proteins.faa labels.tsv --method nearest --library foreign.faa"
    assert run(f"evaluate {options} --json e").code == 0
    assert (strict_json("e")["coverage"], strict_json("e")["accuracy"]) == (0, None)
    assert "no call" in run(f"train {options} -o m").out


@pytest.fixture
def relatives(run, rng):
    """Ten unrelated proteins, each with two close relatives. Ids read `ancestor_member`."""
    records = {
        f"{name}_{member}": synthetic.substitute(rng, ancestor, 0.9)
        for name, ancestor in synthetic.ancestors(rng, 10).items()
        for member in range(3)
    }
    synthetic.write_fasta(Path("kin.faa"), records)
    return records


def test_reduce_keeps_one_of_each_family(run, relatives):
    result = run("reduce kin.faa -o kept.faa")
    kept = profund.read_proteins("kept.faa")
    assert [p.id.partition("_")[0] for p in kept] == [f"fam{number}" for number in range(10)]
    assert all(p.sequence == relatives[p.id] for p in kept)
    assert "kept 10 of 30 proteins; the highest identity that remains is 0.0%" in result.err
    assert run("reduce kin.faa --identity 99").out.count(">") == 30


@pytest.mark.parametrize("source", ["kin.faa kin.tsv", "kin.tsv"])
def test_split_keeps_relatives_together_and_balances_classes(run, relatives, source):
    # Families 0 and 5 would share a fold, and so would their class, if labels were ignored.
    labels = {id: "ab"[id[3] in "01256"] for id in relatives}
    rows = [(id, labels[id], sequence) for id, sequence in relatives.items()]
    write_rows(Path("kin.tsv"), [("id", "label", "sequence"), *rows])
    result, folds = run(f"split {source}"), defaultdict(set)
    assert [row["id"] for row in result.rows] == list(relatives)
    for row in result.rows:
        folds[row["id"][3]].add((row["fold"], row["cluster"]))
    assert all(len(places) == 1 for places in folds.values())
    counts = Counter((row["fold"], labels[row["id"]]) for row in result.rows)
    assert counts == {(fold, label): 3 for fold in "12345" for label in "ab"}
    assert "the highest identity across folds is 0.0%" in result.err


def test_split_says_how_it_broke_up_a_giant_cluster(run, rng):
    ancestor = synthetic.random_protein(rng, 100)
    synthetic.write_fasta(
        Path("kin"), [synthetic.substitute(rng, ancestor, 0.8) for _ in range(12)]
    )
    result = run("split kin --folds 3")
    assert len({row["fold"] for row in result.rows}) == 3
    assert "chained 12 proteins" in result.err


def test_labels_typed_in_several_ways_are_one_class(run, toy):
    odd = {"p0": "Kinase.", "p1": "\N{FULLWIDTH LATIN SMALL LETTER P}rotease"}
    write_rows(Path("typed.tsv"), (toy.labels | odd).items())
    result = run("train proteins.faa typed.tsv --method hamming --folds 0 -o m")
    assert "read 'Kinase.' as the class 'kinase'" in result.err
    assert profund.load_model("m").classes == CLASSES


@pytest.mark.parametrize("command", ["train -o m", "evaluate"])
def test_a_report_is_written_on_request(run, command):
    assert run(f"{command} proteins.faa labels.tsv --method nearest {TOOLS} --html r").code == 0
    assert all(word in Path("r").read_text("utf-8") for word in ("<html", "protease", "fam1"))
