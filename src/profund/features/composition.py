"""Amino acid, pair and pseudo amino acid composition.

An X is never counted but keeps its place, so the residues on either side of it are not a pair.
A sequence with nothing to count gets a row of zeros.
"""

from collections.abc import Sequence

import numpy as np

from profund.arrays import Floats, Ints
from profund.errors import UsageError
from profund.features.coupling import Coupling, coupling_matrix
from profund.proteins import AMINO_ACIDS
from profund.residues import SYMBOLS, UNKNOWN, encode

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
        row[:] = _pair_counts(encode(sequence), 1)
    return _fractions(counts)


def pseudo_composition(
    sequences: Sequence[str], *, lag: int = 20, weight: float = 0.05, coupling: Coupling = "chou"
) -> Floats:
    """Chou's 20 + `lag` components. A distance that the chain is too short for contributes 0."""
    if lag < 0:
        raise UsageError(f"expected a lag of 0 or more, found {lag}")
    if not 0 <= weight < np.inf:
        raise UsageError(f"expected a weight of 0 or more, found {weight}")
    unlikeness = coupling_matrix(coupling).ravel()
    tau = np.zeros((len(sequences), lag))
    for row, sequence in zip(tau, sequences, strict=True):
        codes = encode(sequence)
        counts = np.array([_pair_counts(codes, k + 1) for k in range(lag)], float)
        row[:] = (_fractions(counts.reshape(lag, len(PAIR_COLUMNS))) * unlikeness).sum(axis=1)
    return _fractions(np.hstack([composition(sequences), weight * tau]))


def _pair_counts(codes: Ints, distance: int) -> Ints:
    pairs = codes[:-distance].astype(np.intp) * SYMBOLS + codes[distance:]
    counts = np.bincount(pairs, minlength=SYMBOLS**2).reshape(SYMBOLS, SYMBOLS)
    return counts[:UNKNOWN, :UNKNOWN].ravel()


def _fractions(counts: Floats) -> Floats:
    totals = counts.sum(axis=1, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)
