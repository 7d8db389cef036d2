import numpy as np
import pytest
import synthetic

from profund.library.base import Cutoff, Families, SegmentLibrary
from profund.library.reading import read_library
from profund.search.domains import HIT
from profund.workers import Workers

ONE = Workers(1)
FAMILIES = Families(tuple("abcd"), tuple("ABCD"), ("clan", "clan", "", ""))


def resolved(*hits):
    """Hits are (family, start, end, score)."""
    records = np.array([(0, *hit, 0) for hit in hits], HIT)
    return SegmentLibrary("", FAMILIES, np.arange(0), ()).resolve(records)["family"].tolist()


def test_within_a_clan_the_best_of_overlapping_hits_stays():
    assert resolved((0, 1, 100, 30), (1, 20, 110, 50)) == [1]
    assert resolved((0, 40, 60, 90), (1, 1, 200, 50)) == [0]


def test_hits_that_barely_touch_or_share_no_clan_stay_in_chain_order():
    assert resolved((0, 90, 200, 50), (1, 1, 100, 30)) == [1, 0]
    assert resolved((2, 3, 100, 50), (3, 2, 100, 40), (0, 1, 100, 30)) == [0, 3, 2]


def test_unplaced_hits_are_not_shown():
    assert resolved((2, 0, 0, 10)) == resolved() == []


def test_parts_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="each family needs"):
        Families(("a",), (), ())
    with pytest.raises(ValueError, match="belongs to no family"):
        SegmentLibrary("", FAMILIES, np.array([4]), ("MKV",))


def test_a_familys_segments_give_one_hit_at_each_place(rng):
    one, other, linker = synthetic.random_proteins(rng, 3, 80, 80)
    segments = tuple(synthetic.mutate(rng, s, 0.9) for s in [one, other] * 3)
    library = SegmentLibrary("", FAMILIES, np.full(6, 2), segments)
    hits = library.resolve(library.search([one + linker + other], ONE, Cutoff(), exhaustive=False))
    assert hits["family"].tolist() == [2, 2]
    np.testing.assert_allclose(hits[["start", "end"]].tolist(), [(1, 80), (161, 240)], atol=5)


def test_a_loose_cutoff_keeps_each_familys_best_chance_hit_unplaced(rng, tmp_path):
    path = synthetic.write_segments(tmp_path / "a", rng, synthetic.ancestors(rng, 3))
    stranger = [synthetic.random_protein(rng, 200)]
    hits = read_library(path, ONE).search(stranger, ONE, Cutoff(np.inf, score=1), exhaustive=True)
    assert sorted(hits[["family", "end"]].tolist()) == [(0, 0), (1, 0), (2, 0)]
