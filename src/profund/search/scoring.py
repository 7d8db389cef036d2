"""BLOSUM62 scores that allow for composition, and their statistics."""

import math

import numpy as np
from scoring_matrices import ScoringMatrix  # type: ignore[attr-defined]

from profund.arrays import Floats, Ints
from profund.jit import kernel
from profund.proteins import ALPHABET, AMINO_ACIDS
from profund.residues import SYMBOLS, UNKNOWN, Packed

BLOSUM62 = np.array(ScoringMatrix.from_name("BLOSUM62").shuffle(ALPHABET), np.int8)
BLOSUM62[UNKNOWN, :] = BLOSUM62[:, UNKNOWN] = -1
GAP_OPEN, GAP_EXTEND = 11, 1
"""A gap of n residues costs GAP_OPEN + n * GAP_EXTEND, as in BLASTP."""

# Karlin-Altschul constants for these scores, as BLAST+ reports them.
UNGAPPED_LAMBDA, LAMBDA, K = 0.3176, 0.267, 0.041
# The mean and variance of a chance alignment's length are linear in its score.
_LENGTH_SLOPE, _LENGTH_OFFSET, _VARIANCE_SLOPE, _VARIANCE_OFFSET = 1.9028, -26.6, 42.6, -903.3

_RESIDUES = len(AMINO_ACIDS)
# Robinson and Robinson's frequencies, for which the constants above hold.
BACKGROUND = np.array(
    [7805, 1925, 5364, 6295, 3856, 7377, 2199, 5142, 5744, 9019,
     2243, 4487, 5203, 4264, 5129, 7120, 5841, 6441, 1330, 3216]
) / 100_000  # fmt: skip
_PSEUDOCOUNTS = 20
ODDS = np.exp(UNGAPPED_LAMBDA * BLOSUM62[:_RESIDUES, :_RESIDUES]).astype(np.float32)
_BALANCING_ROUNDS = 4

_WINDOW, _TRIGGER_BITS = 12, 1.9
_BIT = 2**40  # entropy is kept in whole numbers, so that a running sum does not drift
_COUNT_BITS = np.array([-n / _WINDOW * math.log2(max(n, 1) / _WINDOW) for n in range(_WINDOW + 1)])
_GAINS = np.diff(np.rint(_COUNT_BITS * _BIT)).astype(np.int64)


def bit_score(raw: Floats) -> Floats:
    return (LAMBDA * raw - math.log(K)) / math.log(2)


def raw_score(bits: Floats) -> Floats:
    return (bits * math.log(2) + math.log(K)) / LAMBDA


@kernel
def _room(length: int, mean: float, spread: float) -> tuple[float, float]:
    """The expected number of places where an alignment of that length fits, and its chance to."""
    z = (length - mean) / spread
    fits = 0.5 * math.erfc(-z / math.sqrt(2))
    return (length - mean) * fits + spread * math.exp(-z * z / 2) / math.sqrt(2 * math.pi), fits


@kernel
def expected_hits(raw: float, first: int, second: int) -> float:
    """Chance alignments this good between sequences of two lengths (Park et al. 2012)."""
    mean = max(_LENGTH_SLOPE * raw + _LENGTH_OFFSET, 0.0)
    variance = max(_VARIANCE_SLOPE * raw + _VARIANCE_OFFSET, 2 * _VARIANCE_SLOPE / LAMBDA)
    room_a, fits_a = _room(first, mean, math.sqrt(variance))
    room_b, fits_b = _room(second, mean, math.sqrt(variance))
    return K * max(room_a * room_b + variance * fits_a * fits_b, 1.0) * math.exp(-LAMBDA * raw)


@kernel
def _gain(code: int, count: int) -> int:
    """The entropy that one more of a residue adds. An unknown residue repeats nothing."""
    return _GAINS[0 if code == UNKNOWN else count]


@kernel
def mask_low_complexity(sequences: Packed) -> Ints:
    """The codes, with each window of low entropy made unknown."""
    codes, starts = sequences
    masked, counts = codes.copy(), np.zeros(SYMBOLS, np.int64)
    for i in range(len(starts) - 1):
        counts[:], entropy = 0, 0
        for end in range(starts[i], starts[i + 1]):
            entropy += _gain(codes[end], counts[codes[end]])
            counts[codes[end]] += 1
            start = end + 1 - _WINDOW
            if start >= starts[i]:
                if entropy <= _TRIGGER_BITS * _BIT:
                    masked[start : end + 1] = UNKNOWN
                counts[codes[start]] -= 1
                entropy -= _gain(codes[start], counts[codes[start]])
    return masked


@kernel
def compositions(sequences: Packed) -> Floats:
    """Each sequence's residue frequencies, drawn towards the background when it is short."""
    codes, starts = sequences
    frequencies = np.empty((len(starts) - 1, _RESIDUES), np.float32)
    for i in range(len(frequencies)):
        counts = _PSEUDOCOUNTS * BACKGROUND
        for code in codes[starts[i] : starts[i + 1]]:
            if code != UNKNOWN:
                counts[code] += 1
        frequencies[i] = counts / counts.sum()
    return frequencies


@kernel
def _rebalance(factors: Floats, frequencies: Floats, others: Floats) -> None:
    factors[:] = 0
    for b in range(_RESIDUES):
        weight = frequencies[b] * others[b]
        for a in range(_RESIDUES):
            factors[a] += ODDS[b, a] * weight
    for a in range(_RESIDUES):
        factors[a] = np.float32(1) / factors[a]


@kernel
def adjustments(first: Floats, second: Floats) -> Floats:
    """What to add to BLOSUM62 for each residue of the first sequence, and of the second.

    The pair frequencies that the matrix implies are rescaled until their margins are the two
    compositions (Yu, Wootton and Altschul 2003). Chance scores then grow alike for any composition.
    """
    factors = np.ones((2, _RESIDUES), np.float32)
    for _ in range(_BALANCING_ROUNDS):
        _rebalance(factors[0], second, factors[1])
        _rebalance(factors[1], first, factors[0])
    shifts = np.zeros((2, SYMBOLS), np.float32)
    for a in range(_RESIDUES):
        shifts[0, a] = math.log(factors[0, a]) / UNGAPPED_LAMBDA
        shifts[1, a] = math.log(factors[1, a]) / UNGAPPED_LAMBDA
    return shifts
