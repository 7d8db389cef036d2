"""Amino acid, pair and pseudo amino acid composition.

An X is never counted but keeps its place, so the residues on either side of it are not a pair.
A sequence with nothing to count gets a row of zeros.
"""

from collections.abc import Sequence

import numpy as np

from profund.arrays import Floats, Ints
from profund.errors import UsageError
from profund.features.coupling import Coupling, coupling_matrix
from profund.jit import kernel
from profund.proteins import AMINO_ACIDS
from profund.residues import SYMBOLS, UNKNOWN, Packed, encode, pack

COMPOSITION_COLUMNS = tuple(AMINO_ACIDS)
PAIR_COLUMNS = tuple(first + second for first in AMINO_ACIDS for second in AMINO_ACIDS)


def pseudo_columns(lag: int = 20) -> tuple[str, ...]:
    return (*COMPOSITION_COLUMNS, *(f"tau{distance}" for distance in range(1, lag + 1)))


def composition(sequences: Sequence[str]) -> Floats:
    """The frequencies of the 20 amino acids."""
    counts = np.zeros((len(sequences), len(COMPOSITION_COLUMNS)))
    for row, sequence in zip(counts, sequences, strict=True):
        row[:] = np.bincount(encode(sequence), minlength=SYMBOLS)[:UNKNOWN]
    return _fractions(counts)


def pair_composition(sequences: Sequence[str]) -> Floats:
    """The frequencies of the 400 pairs of adjacent amino acids."""
    counts = np.zeros((len(sequences), len(PAIR_COLUMNS)))
    for row, sequence in zip(counts, sequences, strict=True):
        row[:] = _pair_counts(encode(sequence))
    return _fractions(counts)


def pseudo_composition(
    sequences: Sequence[str], *, lag: int = 20, weight: float = 0.05, coupling: Coupling = "chou"
) -> Floats:
    """Chou's 20 + `lag` components. A distance that the chain is too short for contributes 0."""
    if lag < 0:
        raise UsageError(f"expected a lag of 0 or more, found {lag}")
    if not 0 <= weight < np.inf:
        raise UsageError(f"expected a weight of 0 or more, found {weight}")
    tau = _correlations(pack(sequences), np.ascontiguousarray(coupling_matrix(coupling)), lag)
    return _fractions(np.hstack([composition(sequences), weight * tau]))


@kernel
def _correlations(sequences: Packed, unlikeness: Floats, lag: int) -> Floats:
    """For each sequence and distance, the mean unlikeness of the pairs that far apart."""
    tau = np.zeros((len(sequences.starts) - 1, lag))
    for row in range(len(tau)):
        codes = sequences.codes[sequences.starts[row] : sequences.starts[row + 1]]
        for distance in range(1, min(lag + 1, len(codes))):
            total, count = 0.0, 0
            for i in range(len(codes) - distance):
                if codes[i] != UNKNOWN and codes[i + distance] != UNKNOWN:
                    total += unlikeness[codes[i], codes[i + distance]]
                    count += 1
            tau[row, distance - 1] = total / max(count, 1)
    return tau


def _pair_counts(codes: Ints) -> Ints:
    pairs = codes[:-1].astype(np.intp) * SYMBOLS + codes[1:]
    counts = np.bincount(pairs, minlength=SYMBOLS**2).reshape(SYMBOLS, SYMBOLS)
    return counts[:UNKNOWN, :UNKNOWN].ravel()


def _fractions(counts: Floats) -> Floats:
    totals = counts.sum(axis=1, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)
