import numpy as np
import pytest
import synthetic

from profund.features.homologues import HomologueSearch, SelfSearch
from profund.workers import Workers


def matrix(sequences, reference, field="identity", threads=1):
    search = HomologueSearch(tuple(reference))
    return search.matrix(list(search.compute(sequences, Workers(threads))), field).toarray()


@pytest.fixture(scope="module")
def proteins():
    rng = np.random.default_rng(1)
    return [c.sequence for c in synthetic.chains(rng, synthetic.ancestors(rng, 12), 80, 0.6)]


def test_identity_is_over_the_shorter_protein(rng):
    protein, stranger, tail = synthetic.random_proteins(rng, 3, 300, 300)
    relative = synthetic.substitute(rng, protein, 0.6)
    identity = np.mean([a == b for a, b in zip(protein, relative, strict=True)])
    reference = [protein[100:200], relative, protein[:150] + tail, stranger]
    assert matrix([protein], reference)[0] == pytest.approx([1, identity, 0.5, 0], abs=0.05)


def test_identity_belongs_to_the_pair(proteins):
    identities = matrix(proteins, proteins)
    assert np.count_nonzero(identities) > 5 * len(proteins)
    np.testing.assert_array_equal(identities, identities.T)
    np.testing.assert_array_equal(matrix(proteins, proteins[:3]), identities[:, :3])


def test_scores_do_not_depend_on_batch_order_or_threads(proteins):
    scores = matrix(proteins, proteins, "score")
    np.testing.assert_array_equal(matrix(proteins[::-7], proteins, "score", 3), scores[::-7])


def test_a_stranger_has_a_best_hit_but_no_identity(proteins, rng):
    strangers = synthetic.random_proteins(rng, 20)
    assert matrix(strangers, proteins, "score").any(axis=1).all()
    assert not matrix(strangers, proteins).any()


def test_equal_sequences_are_identical_even_if_they_cannot_align(proteins):
    sequences = ["Q" * 80, "MKV", proteins[0], "Q" * 80]
    expected = [[a == b for a in sequences] for b in sequences]
    np.testing.assert_array_equal(matrix(sequences, sequences), expected)


@pytest.mark.parametrize("field", ["score", "identity"])
@pytest.mark.parametrize("residues", [3000, 10**6])
def test_half_of_a_self_search_gives_the_whole(proteins, rng, field, residues, monkeypatch):
    monkeypatch.setattr("profund.features.homologues._CHANCE_HITS", 5)
    sequences = [*proteins, "", "Q" * 80, proteins[3], *synthetic.random_proteins(rng, 9, 50, 50)]
    expected = matrix(sequences, sequences, field)
    monkeypatch.setattr("profund.features.parts.part_residues", lambda *_: residues)
    search = SelfSearch(tuple(sequences))
    found = list(search.compute(search.in_order, Workers(1)))
    np.testing.assert_array_equal(search.whole(found, field).toarray(), expected)


def test_the_key_follows_the_reference_and_its_order():
    references = [("AC", "D"), ("D", "AC"), ("A", "CD")]
    assert len({HomologueSearch(reference).key for reference in references}) == 3
