import numpy as np
import pytest
import synthetic

from profund.residues import SYMBOLS, encode, pack
from profund.search.gapless import BLOCK, CEILING, blocks, gapless_scores
from profund.search.scoring import BLOSUM62


def brute_force(profile, sequence):
    best, row = 0, np.zeros(len(profile) + 1, int)
    for code in encode(sequence):
        row[1:] = np.maximum(row[:-1] + profile[:, code], 0)
        best = max(best, row.max())
    return min(best, CEILING)


def check(profiles, sequences):
    expected = [[brute_force(profile, s) for profile in profiles] for s in sequences]
    np.testing.assert_array_equal(gapless_scores(profiles, pack(sequences)), expected)
    return np.array(expected)


def test_a_full_block_of_every_short_length(rng):
    profiles = [rng.integers(-12, 8, (n + 1, SYMBOLS), np.int8) for n in range(BLOCK)]
    check(profiles, [*synthetic.random_proteins(rng, 6, 2, 90), "", "W", "XXXAX"])


def test_long_diagonals_cross_tiles_and_saturate(rng):
    proteins = synthetic.random_proteins(rng, 6, 100, 200)
    sequences = [synthetic.mutate(rng, p, 0.45) for p in proteins] + proteins[:1]
    scores = check([BLOSUM62[encode(p)] for p in proteins], sequences)
    assert scores.max() == CEILING
    assert ((scores > 128) & (scores < CEILING)).any()


def test_the_extremes_of_a_byte_do_not_wrap(rng):
    values = np.array([-128, -127, -1, 0, 127], np.int8)
    profiles = [rng.choice(values, (n, SYMBOLS)) for n in (1, 2, 3, 17, 40)]
    check(profiles, synthetic.random_proteins(rng, 20, 1, 6))


@pytest.mark.parametrize("count", [0, 1, BLOCK, 2 * BLOCK + 1])
def test_blocks_hold_each_profile_once_longest_first(rng, count):
    lengths = rng.integers(1, 50, count)
    parts = blocks(lengths)
    order = [row for part in parts for row in part]
    assert all(0 < len(part) <= BLOCK for part in parts)
    assert sorted(order) == list(range(count))
    assert lengths[order].tolist() == sorted(lengths, reverse=True)
