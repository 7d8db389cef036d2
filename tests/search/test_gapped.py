import numpy as np
import pytest
import synthetic

from profund.residues import SYMBOLS, encode
from profund.search.gapped import LANES, UNIT, adjust, best_score, stripe, stripe_profile, trace
from profund.search.scoring import BLOSUM62, GAP_EXTEND, GAP_OPEN

OPEN, EXTEND = GAP_OPEN * UNIT, GAP_EXTEND * UNIT
NO_SHIFTS = np.zeros((2, SYMBOLS), np.float32)


def brute_force(scores, codes):
    """Gotoh's recurrences: the top score, and the first row that reaches it."""
    best, down = np.zeros((2, len(scores) + 1), int)
    ramp, tops = EXTEND * np.arange(len(best)), []
    for code in codes:
        down = np.maximum(down, best - OPEN) - EXTEND
        best = np.maximum(np.r_[0, best[:-1] + scores[:, code]], down).clip(0)
        best = np.maximum(best, np.maximum.accumulate(best + ramp) - ramp - OPEN)
        tops.append(best.max())
    return max(tops), np.argmax(tops)


def check(profile, scores, codes):
    """Paths may tie, so a traceback is held to the optimal score, not to one path."""
    score, row = best_score(profile, codes)
    assert (score, row) == brute_force(scores, codes)
    path = trace(profile, codes[: row + 1], score)[::-1]
    skipped = np.diff(path, axis=0) - 1
    assert (skipped >= 0).all()
    gaps = skipped[skipped > 0]
    assert scores[path[:, 0], codes[path[:, 1]]].sum() - (OPEN + EXTEND * gaps).sum() == score
    return score, gaps


def check_pair(first, second, shifts=NO_SHIFTS, dtype=np.int16):
    codes, steps = encode(first), np.rint(shifts * UNIT).astype(int)
    scores = BLOSUM62[codes].astype(int) * UNIT + steps[0, codes, None] + steps[1]
    return check(adjust(stripe(codes), shifts, dtype), scores, encode(second))


@pytest.mark.parametrize("length", [1, 2, LANES - 1, LANES, LANES + 1, 3 * LANES, 250])
@pytest.mark.parametrize("dtype", [np.int16, np.int32])
def test_relatives_and_strangers(rng, length, dtype):
    for _ in range(10):
        first = synthetic.random_protein(rng, length)
        shifts = rng.normal(0, 0.4, (2, SYMBOLS)).astype(np.float32)
        check_pair(first, synthetic.mutate(rng, first, 0.6, 0.08) + "X", shifts, dtype)
        check_pair(first, synthetic.random_protein(rng, 50), shifts, dtype)


@pytest.mark.parametrize("size", [1, 7, 40, 150])
def test_a_long_gap_in_either_sequence(rng, size):
    left, right = synthetic.random_proteins(rng, 2, 60, 60)
    longer = left + synthetic.random_protein(rng, size) + right
    for pair in ((longer, left + right), (left + right, longer)):
        assert check_pair(*pair)[1].tolist() == [size]


def test_repeats_with_many_tied_paths(rng):
    for _ in range(60):
        check_pair(*(synthetic.low_complexity(rng, n, "WWCP") for n in rng.integers(5, 120, 2)))


def test_profiles_where_gaps_in_both_sequences_meet(rng):
    for columns in rng.integers(5, 150, 60):
        scores = rng.choice(np.array([-600, -600, -600, 250], np.int16), (columns, SYMBOLS))
        check(stripe_profile(scores), scores, encode(synthetic.random_protein(rng, 60)))


def test_nothing_in_common_has_an_empty_path():
    assert check_pair("WWWW", "PPPP")[0] == 0


def test_a_large_matrix_saturates_int16_and_is_traced_in_slabs(rng):
    first = synthetic.random_protein(rng, 2600)
    second = synthetic.mutate(rng, first, 0.7, 0.05)
    narrow = adjust(stripe(encode(first)), NO_SHIFTS, np.int16)
    assert best_score(narrow, encode(second))[0] == 2**15 - 1
    assert check_pair(first, second, dtype=np.int32)[0] > 2**15
