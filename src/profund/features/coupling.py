"""Coupling functions: how unlike two residues are, for pseudo amino acid composition."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from profund.arrays import Floats
from profund.errors import UsageError
from profund.proteins import AMINO_ACIDS

Coupling: TypeAlias = str | Sequence[Sequence[float]]
"""A name in `COUPLINGS`, or a 20 × 20 matrix in the order of `AMINO_ACIDS`."""

# Hydrophobicity, hydrophilicity and side-chain mass (Chou 2001);
# composition, polarity and volume (Grantham 1974).
_PROPERTIES = {
    "A": (0.62, -0.5, 15, 0, 8.1, 31),
    "C": (0.29, -1.0, 47, 2.75, 5.5, 55),
    "D": (-0.90, 3.0, 59, 1.38, 13.0, 54),
    "E": (-0.74, 3.0, 73, 0.92, 12.3, 83),
    "F": (1.19, -2.5, 91, 0, 5.2, 132),
    "G": (0.48, 0.0, 1, 0.74, 9.0, 3),
    "H": (-0.40, -0.5, 82, 0.58, 10.4, 96),
    "I": (1.38, -1.8, 57, 0, 5.2, 111),
    "K": (-1.50, 3.0, 73, 0.33, 11.3, 119),
    "L": (1.06, -1.8, 57, 0, 4.9, 111),
    "M": (0.64, -1.3, 75, 0, 5.7, 105),
    "N": (-0.78, 0.2, 58, 1.33, 11.6, 56),
    "P": (0.12, 0.0, 42, 0.39, 8.0, 32.5),
    "Q": (-0.85, 0.2, 72, 0.89, 10.5, 85),
    "R": (-2.53, 3.0, 101, 0.65, 10.5, 124),
    "S": (-0.18, 0.3, 31, 1.42, 9.2, 32),
    "T": (-0.05, -0.4, 45, 0.71, 8.6, 61),
    "V": (1.08, -1.5, 43, 0, 5.9, 84),
    "W": (0.81, -3.4, 130, 0.13, 5.4, 170),
    "Y": (0.26, -2.3, 107, 0.20, 6.2, 136),
}
_GRANTHAM_WEIGHTS = (1.833, 0.1018, 0.000399)


def _named_couplings() -> dict[str, Floats]:
    properties = np.array([_PROPERTIES[residue] for residue in AMINO_ACIDS])
    squares = (properties[:, None] - properties) ** 2
    standardised = squares / properties.var(axis=0)
    grantham = np.sqrt((squares[..., 3:] * _GRANTHAM_WEIGHTS).sum(axis=2))
    return {
        "chou": standardised[..., :3].mean(axis=2),
        "hydrophobicity": standardised[..., 0],
        # Scaled to the mean of the other two, so that one weight suits all three.
        "grantham": 2 * grantham / grantham.mean(),
    }


COUPLINGS = _named_couplings()


def coupling_matrix(coupling: Coupling) -> Floats:
    """J(a, b), with the earlier residue's row and the later one's column."""
    if isinstance(coupling, str):
        if coupling not in COUPLINGS:
            raise UsageError(f"unknown coupling {coupling!r}: choose from {', '.join(COUPLINGS)}")
        return COUPLINGS[coupling]
    problem = "a coupling matrix needs 20 rows of 20 finite numbers, none of them negative"
    try:
        matrix = np.array(coupling, float)
    except (TypeError, ValueError):
        raise UsageError(problem) from None
    if matrix.shape != (len(AMINO_ACIDS),) * 2 or not np.all(np.isfinite(matrix) & (matrix >= 0)):
        raise UsageError(problem)
    return matrix
