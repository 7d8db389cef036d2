"""The bundled models, library and heads, on proteins whose biology is known."""

import pytest
import synthetic

import profund
from profund.folders import BUNDLED
from profund.model import BUILTIN_MODELS

pytestmark = pytest.mark.usefixtures("real_encoder")

EGFR, RECEPTOR, RAS, ENOLASE, PERMEASE = "P00533", "P07550", "P01112", "P00924", "P02920"


@pytest.fixture
def examples():
    return {p.id: p for p in profund.predict(profund.EXAMPLE_PROTEINS, BUILTIN_MODELS)}


def test_membrane_types_are_those_of_the_textbooks(examples):
    assert {id: p.calls["membrane"].label for id, p in examples.items()} == {
        EGFR: "type_I",
        "P02786": "type_II",
        RECEPTOR: "multipass",
        "P04216": "gpi_anchor",
        RAS: "lipid_anchor",
        ENOLASE: "soluble",
        PERMEASE: "multipass",
        "P00698": "soluble",
    }


def test_functions_are_called_by_name(examples):
    def called(id, model):
        return {entry.name for entry in examples[id].calls[model].called}

    assert "kinase activity" in called(EGFR, "function")
    assert "lyase activity" in called(ENOLASE, "function")
    assert "transmembrane transport" in called(PERMEASE, "function")
    assert "ENERGY" in called(ENOLASE, "yeast")


def test_segments_and_domains_lie_where_they_should(examples):
    signal, helix = examples[EGFR].segments
    assert (signal.kind, helix.kind) == ("signal peptide", "membrane helix")
    assert (signal.end, helix.start, helix.end) == pytest.approx((24, 646, 668), abs=6)
    assert len(examples[RECEPTOR].segments) == 7
    assert not examples[ENOLASE].segments
    (kinase,) = (
        domain
        for domain in examples[EGFR].domains
        if "PF07714" in domain.name and domain.start < 850 < domain.end
    )
    assert (kinase.start, kinase.end) == pytest.approx((712, 975), abs=70)


def test_what_cannot_be_known_gets_no_confident_call(rng):
    natural = [p.sequence for p in profund.read_proteins(profund.EXAMPLE_PROTEINS)[3:]]
    shuffled = [synthetic.shuffled(rng, sequence) for sequence in natural]
    for prediction in profund.predict([*shuffled, natural[1][40:58], "MK"]):
        assert all(call.label is None for call in prediction.calls.values())
        assert prediction.note


def test_the_bundled_data_is_small_and_holds_no_training_set():
    assert (BUNDLED / "builtin.library").stat().st_size < 30e6
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) < 70e6
    for model in map(profund.load_model, BUILTIN_MODELS):
        assert model.exemplars is None
        assert not model.recipe.reference


@pytest.mark.usefixtures("real_encoder")
def test_a_second_call_opens_no_stored_file(monkeypatch):
    protein = profund.read_proteins(profund.EXAMPLE_PROTEINS)[-1:]
    first = profund.predict(protein)
    monkeypatch.delattr("profund.files.archive.Format.read")
    assert profund.predict(protein, runtime=profund.Runtime(cache=False)) == first
