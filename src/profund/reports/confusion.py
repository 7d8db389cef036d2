"""A confusion matrix, arranged for reading."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profund.arrays import Ints

MOST_TABULATED = 20
_MOST_PAIRS = 10


@dataclass(frozen=True)
class Pair:
    truth: str
    called: str
    count: int
    share: float
    """Of the true class."""


class Confusion:
    """Classes run from the largest down. `counts` has a last column for no call."""

    def __init__(self, counts: Sequence[Sequence[int]], names: Sequence[str]) -> None:
        given = np.array(counts)
        self.order: list[int] = np.argsort(-given.sum(axis=1), kind="stable").tolist()
        self.names = [names[number] for number in self.order]
        self.counts: Ints = given[np.ix_(self.order, [*self.order, len(names)])]
        self._astray = self.counts[:, :-1] * (1 - np.eye(len(names), dtype=int))

    @property
    def pooled(self) -> int:
        """How many of the smallest classes share one row and one column of `table`."""
        return len(self.names) - MOST_TABULATED + 1 if len(self.names) > MOST_TABULATED else 0

    def table(self) -> list[tuple[str, list[int]]]:
        if not self.pooled:
            return list(zip(self.names, self.counts.tolist(), strict=True))
        starts = np.arange(MOST_TABULATED)
        rows = np.add.reduceat(self.counts, starts)
        counts = np.add.reduceat(rows, [*starts, len(self.names)], axis=1)
        names = [*self.names[: MOST_TABULATED - 1], f"{self.pooled} smaller classes"]
        return list(zip(names, counts.tolist(), strict=True))

    def cells(self) -> list[list[int]]:
        """The row, column and count of each cell that is not empty."""
        return np.c_[np.argwhere(self.counts), self.counts[self.counts > 0]].tolist()

    def commonest(self) -> list[Pair]:
        """The largest cells off the diagonal."""
        largest = np.argsort(-self._astray, axis=None, kind="stable")[:_MOST_PAIRS]
        cells = (divmod(cell, len(self.names)) for cell in largest.tolist())
        return [pair for row, column in cells if (pair := self._pair(row, column))]

    def rival(self, row: int) -> Pair | None:
        """The other class that this one's members are most often called."""
        return self._pair(row, int(self._astray[row].argmax()))

    def _pair(self, row: int, column: int) -> Pair | None:
        if not (count := int(self._astray[row, column])):
            return None
        return Pair(self.names[row], self.names[column], count, count / int(self.counts[row].sum()))
