"""Labelled proteins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profund.arrays import Bools, Ints
from profund.proteins import Protein


def is_multilabel(labels: Bools) -> bool:
    """Whether any protein is in several classes."""
    return bool((labels.sum(axis=1) > 1).any())


@dataclass(frozen=True, eq=False)
class Dataset:
    """Proteins with distinct ids, each fit to judge and in at least one class."""

    proteins: tuple[Protein, ...]
    classes: tuple[str, ...]
    """In sorted order."""
    labels: Bools
    """(proteins, classes)."""
    splits: tuple[str, ...] | None = None
    """`train`, `valid` or `test` for each protein, where the labels came with a split."""

    def __len__(self) -> int:
        return len(self.proteins)

    @property
    def multilabel(self) -> bool:
        return is_multilabel(self.labels)

    def only(self, *splits: str) -> "Dataset":
        """The proteins of some splits."""
        return self.take(np.isin(self.splits or [""] * len(self), splits))

    def take(self, rows: Sequence[int] | Ints | Bools) -> "Dataset":
        """The proteins at some row numbers, or under a mask. Every class keeps its column."""
        chosen = np.arange(len(self))[np.asarray(rows) if len(rows) else []]
        return Dataset(
            tuple(self.proteins[row] for row in chosen),
            self.classes,
            self.labels[chosen],
            None if self.splits is None else tuple(self.splits[row] for row in chosen),
        )
