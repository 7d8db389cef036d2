"""Proteins, and the one normaliser of their residues."""

import re
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from profund.errors import DataError

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
ALPHABET = AMINO_ACIDS + "X"

MIN_LENGTH = 10
"""The fewest known residues that can be judged."""
MAX_LENGTH = 100_000
"""Over twice the longest protein known."""

NUCLEOTIDE_ADVICE = "predict its proteins first with a gene caller, such as Prodigal or AUGUSTUS"

# Past this length, a run of A, C, G and T is no peptide.
_MAX_AMBIGUOUS_LENGTH = 100

_GAPS = "-.~"
_SPACES = string.whitespace + "\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}"
_TIDY = str.maketrans(
    string.ascii_lowercase, string.ascii_uppercase, _GAPS + _SPACES + string.digits
)
_STAND_INS = {"U": "C", "O": "K", "B": "X", "Z": "X", "J": "X", "*": "X"}
_SUBSTITUTE = str.maketrans(_STAND_INS)
_UNUSUAL = re.compile(f"[^{AMINO_ACIDS}]")
_FOREIGN = re.compile(r"[^A-Z*]")


@dataclass(frozen=True, slots=True)
class Protein:
    """One input record. `sequence` holds only letters of `ALPHABET`, and may be empty."""

    id: str
    sequence: str
    description: str = ""
    note: str = ""
    """What normalising changed, where that could matter."""

    @classmethod
    def parse(cls, id: str, text: str, description: str = "") -> Self:
        """Normalise a sequence as people type or paste it.

        Letter case, gaps, spaces, position numbers and a final stop vanish silently. Rare and
        ambiguous residues get a stand-in, which `note` records. Anything else is a `DataError`.
        """
        sequence = text.translate(_TIDY).rstrip("*")
        if len(sequence) > MAX_LENGTH:
            if looks_like_nucleotides(sequence):
                raise DataError(f"record {id!r} is DNA or RNA; {NUCLEOTIDE_ADVICE}")
            raise DataError(f"record {id!r} is longer than the limit of {MAX_LENGTH:,} residues")
        if not _UNUSUAL.search(sequence):
            return cls(id, sequence, description)
        if foreign := _FOREIGN.search(sequence):
            raise DataError(f"record {id!r} holds {foreign[0]!r}, which is not an amino acid")
        return cls(id, sequence.translate(_SUBSTITUTE), description, _describe_changes(sequence))

    @property
    def problem(self) -> str:
        """Why this protein cannot be judged, or "" if it can."""
        known = len(self.sequence) - self.sequence.count("X")
        if not self.sequence:
            return "empty sequence"
        if not known:
            return "only X (unknown residues)"
        if known < MIN_LENGTH:
            return f"too short (fewer than {MIN_LENGTH} known residues)"
        if known > _MAX_AMBIGUOUS_LENGTH and looks_like_nucleotides(self.sequence):
            return "looks like DNA or RNA"
        return ""


def batches(proteins: Iterable[Protein], residues: int) -> Iterator[list[Protein]]:
    """The proteins in order, in lists of at most `residues` (or one longer protein)."""
    batch: list[Protein] = []
    size = 0
    for protein in proteins:
        cost = max(len(protein.sequence), MIN_LENGTH)  # Empty records take memory too.
        if batch and size + cost > residues:
            yield batch
            batch, size = [], 0
        batch.append(protein)
        size += cost
    if batch:
        yield batch


def looks_like_nucleotides(sequence: str) -> bool:
    """Whether upper-case text is nearly all bases. Repeats such as poly-A or poly-GA are not."""
    known = len(sequence) - sequence.count("X")
    bases = sum(map(sequence.count, "ACGTUN"))
    return bases >= 0.9 * known and all(base in sequence for base in "ACG")


def _describe_changes(sequence: str) -> str:
    changes = []
    for letter, stand_in in _STAND_INS.items():
        if count := sequence.count(letter):
            name = letter if letter != "*" else "internal stop" if count == 1 else "internal stops"
            changes.append(f"{count} {name} read as {stand_in}")
    if count := sequence.count("X"):
        changes.append(f"{count} X (unknown)")
    return "; ".join(changes)
