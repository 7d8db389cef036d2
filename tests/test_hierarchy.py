import numpy as np
import pytest
from toy import CLASSES

import profund
from profund.errors import DataError
from profund.hierarchy import with_ancestors
from profund.outputs.predictions import table_row

ONTOLOGY = """format-version: 1.2
ontology: toy

[Term]
id: GO:1
name: molecular_function

[Term]
id: GO:2
name: enzyme
is_a: GO:1 ! molecular_function

[Term]
id: GO:3
name: kinase
alt_id: GO:33
is_a: GO:2

[Term]
id: GO:4
name: protease
relationship: part_of GO:2

[Term]
id: GO:5
name: pump
is_a: GO:1
relationship: regulates GO:3

[Typedef]
id: part_of
name: part of
"""


@pytest.fixture
def ontology(tmp_path):
    (tmp_path / "toy.obo").write_text(ONTOLOGY)
    return tmp_path / "toy.obo"


def expanded(labels, choice="auto"):
    dataset = profund.read_dataset(["MKVLAAGIVGLLLAW"] * len(labels), labels)
    dataset, _ = with_ancestors(dataset, choice)
    return [" ".join(np.array(dataset.classes)[row]) for row in dataset.labels]


@pytest.mark.parametrize(
    ("labels", "choice", "expected"),
    [
        (["01.01.03", "01.02", "10"], "auto", ["01 01.01 01.01.03", "01 01.02", "10"]),
        (["2.7.-.-", "3.5.1.n3"], "auto", ["2 2.7", "3 3.5 3.5.1 3.5.1.n3"]),
        (["1.1.1;1.2", "2"], "auto", ["1 1.1 1.1.1 1.2", "2"]),
        (["1.1", "2.10"], "auto", ["1.1", "2.10"]),
        (["1.1", "2.10"], "dotted", ["1 1.1", "2 2.10"]),
        (["1.1.1", "other"], "auto", ["1.1.1", "other"]),
        (["1.1.1", "2.1.1"], "none", ["1.1.1", "2.1.1"]),
    ],
)
def test_dotted_codes(labels, choice, expected):
    assert expanded(labels, choice) == expected


def test_an_ancestor_of_every_protein_is_no_class():
    assert expanded(["3.2.1.4", "3.2.1.8"]) == ["3.2.1.4", "3.2.1.8"]
    assert expanded(["3.2.1.4", "3.2.1.-"]) == ["3.2.1 3.2.1.4", "3.2.1"]
    with pytest.raises(DataError, match="one class"):
        expanded(["3.2.-.-", "3.2"])


@pytest.mark.parametrize(
    "text",
    [
        ONTOLOGY,
        ONTOLOGY.replace("\n\n", "\n"),
        ONTOLOGY.replace("\n", " \r\n\r\n"),
        ONTOLOGY[ONTOLOGY.index("[") :],
    ],
    ids=["clean", "no blank lines", "double spaced", "no header"],
)
def test_an_ontology_passes_labels_up_is_a_and_part_of(ontology, text, caplog):
    ontology.write_text(text)
    labels = ["GO:33", "protease [GO:4]", "GO:5", "GO:9"]
    assert expanded(labels, ontology) == ["GO:2 GO:3", "GO:2 GO:4", "GO:5", "GO:9"]
    (warning,) = caplog.messages
    assert "'GO:9'" in warning


def test_an_ontology_of_other_terms_is_refused(ontology):
    with pytest.raises(DataError, match="not its terms"):
        expanded(["a", "b", "GO:5"], ontology)


@pytest.mark.parametrize("method", ["combined", "nearest", "euclidean"])
def test_a_child_is_never_above_its_parent(toy, ontology, method):
    terms = dict(zip(CLASSES, ("GO:3", "GO:4", "GO:5"), strict=True))
    labels = {id: terms[label] for id, label in toy.labels.items()}
    model = profund.train(
        toy.sequences, labels, method=method, hierarchy=ontology, folds=2, **toy.tools
    )
    assert model.names == ("enzyme", *CLASSES)
    held_out = model.evaluation.results[0].scores.values
    assert (held_out[:, [0]] >= held_out[:, 1:3]).all()

    model.save(ontology.with_name("model"))
    for prediction in profund.predict(toy.new, ontology.with_name("model"), **toy.tools):
        call, truth = prediction.calls["model"], prediction.id.partition("_")[0]
        values = {entry.name: entry.score or entry.probability or 0 for entry in call.ranking}
        assert values["enzyme"] >= max(values["kinase"], values["protease"])
        if method != "euclidean":
            assert call.label == truth  # the informative term, not `enzyme`
            assert {e.name for e in call.called} == {truth, *["enzyme"] * (truth != "pump")}
            assert table_row(prediction)[4].startswith(f"{truth} [{terms[truth]}]")
