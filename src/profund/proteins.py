"""Proteins, and the one normaliser of their residues."""

from dataclasses import dataclass

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
ALPHABET = AMINO_ACIDS + "X"


@dataclass(frozen=True, slots=True)
class Protein:
    """One input record. `sequence` holds only letters of `ALPHABET`, and may be empty."""

    id: str
    sequence: str
    description: str = ""
    note: str = ""
    """What normalising changed, where that could matter."""
