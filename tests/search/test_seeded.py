from collections import defaultdict

import numpy as np
import pytest
import synthetic

from profund.residues import UNKNOWN, encode
from profund.search import seeded, seeds
from profund.search.scoring import BACKGROUND
from profund.workers import Workers

ONE = Workers(1)


def words(codes, bits):
    """Each seed of a sequence, with its position."""
    for groups, offsets in seeds.PATTERNS:
        reduced = seeds.letters(groups)
        shares = np.bincount(reduced, BACKGROUND)
        for position in range(len(codes)):
            word = []
            for at in position + np.array(offsets):
                if at >= len(codes) or codes[at] == UNKNOWN:
                    break
                word.append(reduced[codes[at]])
                if shares[word].prod() < 2.0**-bits or len(word) == len(offsets):
                    yield (groups, *word), position
                    break


def best_window(first, second, bits):
    places = defaultdict(list)
    for word, position in words(first, bits):
        places[word].append(position)
    best = -1
    for word, b in words(second, bits):
        for a in places[word]:
            running = 0
            for i in range(-seeded.BEFORE_SEED, seeded.WINDOW - seeded.BEFORE_SEED):
                if 0 <= a + i < len(first) and 0 <= b + i < len(second):
                    x, y = seeded.LETTERS[[first[a + i], second[b + i]]]
                    running = max(running + (int(seeded.SCORES[x, y]) if y < 16 else 0), 0)
                    best = max(best, running)
    return best


@pytest.mark.parametrize(("nats", "bits"), [(0, 7), (4, 11)])
def test_the_filter_matches_brute_force(rng, nats, bits):
    proteins = [*synthetic.random_proteins(rng, 5, 30, 100), "W", "WCHMWXXWCHM"]
    relatives = [synthetic.mutate(rng, p, rate, 0.03) for p in proteins[:5] for rate in (0.4, 0.7)]
    sides = [list(map(encode, side)) for side in (proteins, relatives + proteins[5:])]
    rows, columns = (seeded.prepare(side, nats, ONE) for side in sides)
    scores = np.array([[best_window(a, b, bits) for b in sides[1]] for a in sides[0]])
    expected = scores > np.add.outer(rows.needed, columns.needed, dtype=int)
    assert 3 < expected.sum() < expected.size / 2
    np.testing.assert_array_equal(seeded.passing(rows, columns, ONE), expected)
    np.testing.assert_array_equal(seeded.passing(columns, rows, Workers(3)), expected.T)


def test_a_side_against_itself_fills_the_upper_triangle(rng):
    ancestor = synthetic.random_protein(rng, 60)
    family = [encode(synthetic.mutate(rng, ancestor, 0.55, 0.02)) for _ in range(400)]
    side = seeded.prepare(family, 4, ONE)
    assert np.diff(side.seeds[1].bounds).max() > 64
    half, whole = (np.triu(seeded.passing(side, columns, ONE)) for columns in (None, side))
    np.testing.assert_array_equal(half, whole)
