"""Finding the header of a table that a person made, and the columns that it names."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import Self, TypeAlias

from profund.errors import DataError
from profund.files.sheets import Row

Column: TypeAlias = str | int
"""A user's choice of column: its name, or its number counting from 1."""

ID_NAMES = (
    *("id", "protein id", "sequence id", "seq id", "identifier", "entry", "accession"),
    *("protein accession", "uniprot id", "uniprot", "protein", "query", "locus tag", "gene id"),
    *("orf", "gene", "entry name", "name"),
)
"""What people call the id column, likeliest first."""

SEQUENCE_NAMES = ("sequence", "protein sequence", "amino acid sequence", "aa sequence", "seq")

_MAX_TITLE_ROWS = 50


def name_key(name: str) -> str:
    """A column's name without letter case, spaces or punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))


@dataclass(frozen=True)
class Table:
    """Rows under a header. Columns count from 0."""

    name: str
    header: tuple[str, ...]
    """Empty if the table has none."""
    rows: Sequence[Row]

    @classmethod
    def find(
        cls,
        name: str,
        rows: Sequence[Row],
        names: Collection[str],
        *,
        at_least: int = 1,
        is_data: Callable[[Row], bool] = lambda row: False,
    ) -> Self:
        """Skip any title, and take as the header the row that holds most of `names`.

        The header must hold `at_least` of them, and lie above the first row that `is_data`.
        """
        keys = set(map(name_key, names))

        def known(row: Row) -> int:
            return sum(name_key(cell) in keys for cell in row.cells if cell)

        rows = list(dropwhile(lambda row: row.filled < 2, rows))
        top = takewhile(lambda row: not is_data(row), rows[:_MAX_TITLE_ROWS])
        header = max((row for row in top if row.filled > 1), key=known, default=None)
        if header is None or known(header) < at_least:
            return cls(name, (), _uncommented(rows))
        return cls.under(name, header, rows)

    @classmethod
    def under(cls, name: str, header: Row, rows: Sequence[Row]) -> Self:
        """The rows below a header, less the copies of it that joining files leaves."""
        titles = header.cells
        body = _uncommented(
            row for row in rows if row.number > header.number and row.cells != titles
        )
        if _has_row_numbers(titles, body):
            titles = ("", *titles)
        table = cls(name, titles, body)
        for row in body:
            if len(row.cells) > len(titles):
                raise table.error(
                    row,
                    f"{len(row.cells)} cells under {len(titles)} titles; give each column a "
                    "title, and put quotation marks around a cell that holds the separator",
                )
        return table

    @property
    def columns(self) -> list[int]:
        """The columns that hold anything."""
        rows = [row for row in self.rows if row.filled > 1]
        width = max((len(row.cells) for row in rows), default=0)
        return [column for column in range(width) if any(row.cell(column) for row in rows)]

    def named(self, names: Sequence[str]) -> list[int]:
        """The columns that have one of `names`, in the order of `names`."""
        keys = [name_key(title) for title in self.header]
        wanted = dict.fromkeys(map(name_key, names))
        return [column for name in wanted for column, key in enumerate(keys) if key == name]

    def first_named(self, names: Sequence[str]) -> int | None:
        return next(iter(self.named(names)), None)

    def chosen(self, choice: Column) -> int:
        """The column that a user chose."""
        matches = self.named([choice]) if isinstance(choice, str) else []
        if len(matches) == 1:
            return matches[0]
        if not matches and str(choice).isdecimal() and int(choice) - 1 in self.columns:
            return int(choice) - 1
        fault = "several columns are called" if matches else "there is no column"
        raise DataError(
            f"{self.name}: {fault} {choice!r}; the columns are {self.describe(self.columns)}"
        )

    def describe(self, columns: Sequence[int]) -> str:
        """Columns by number, with their titles or else their first cells."""
        top = Row(0, self.header) if self.header else self.rows[0]
        return ", ".join(f"{column + 1} ({top.cell(column)[:30]!r})" for column in columns)

    def error(self, row: Row, cause: object) -> DataError:
        return DataError(f"{self.name}, row {row.number}: {cause}")


def _uncommented(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.cells[0].partition(" ")[0] not in ("#", "##")]


def _has_row_numbers(titles: Sequence[str], rows: Sequence[Row]) -> bool:
    """Whether rows start with their number, under no title, as R writes them."""
    return bool(rows) and all(
        len(row.cells) == len(titles) + 1 and row.cells[0] == str(number)
        for number, row in enumerate(rows, 1)
    )
