"""Which columns of a table hold the ids, the labels and the split, and what they say."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

from profund.errors import DataError
from profund.files.columns import ID_NAMES, SEQUENCE_NAMES, Column, Table
from profund.files.ids import IdIndex
from profund.files.sheets import Row, read_rows
from profund.files.streams import FilePath, input_name, open_binary

_LABEL_NAMES = ("label", "labels")
_CLASS_NAMES = (
    *("class", "classes", "category", "type", "function", "family", "group", "target"),
    *("annotation", "location", "localization", "localisation"),
)
# Columns that describe a protein without classing it, as UniProt's default ones do.
_DESCRIPTIVE_NAMES = (
    *ID_NAMES,
    *SEQUENCE_NAMES,
    *("", "reviewed", "status", "protein names", "gene names", "organism", "organism id"),
    *("length", "mass", "description", "note", "notes", "comment", "comments"),
)
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "validation", "val", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}

_LOCATION = "SUBCELLULAR LOCATION:"
# Free-text notes, evidence codes and the names of isoforms.
_LOCATION_ASIDES = re.compile(rf"Note=.*?(?={_LOCATION}|$)|\{{.*?\}}|\[[^]]*\]:")

logger = logging.getLogger(__name__)


class Assignment(NamedTuple):
    """The labels that one row gives to one id."""

    id: str
    labels: list[str]
    split: str | None = None


def split_labels(text: str) -> list[str]:
    """The labels in one cell."""
    if text.startswith(_LOCATION):  # UniProt writes locations as sentences.
        text = re.sub(rf"{_LOCATION}|\.(?!\w)", ";", _LOCATION_ASIDES.sub("", text))
    return [label for part in text.split(";") if (label := " ".join(part.split()))]


def read_assignments(
    path: FilePath, proteins: IdIndex, id_column: Column | None, label_column: Column | None
) -> list[Assignment]:
    """Read a table of labels. The ids of `proteins` show where its data is."""
    name = input_name(path)
    with open_binary(path) as stream:
        rows = read_rows(stream, name)

    def is_data(row: Row) -> bool:
        return any(proteins.find(cell) for cell in row.cells)

    chosen = [str(column) for column in (id_column, label_column) if column is not None]
    names = (*ID_NAMES, *_LABEL_NAMES, *_CLASS_NAMES, *(c for c in chosen if not c.isdecimal()))
    table = Table.find(name, rows, names, is_data=is_data)
    if not table.columns:
        raise DataError(f"{name}: expected rows with an id and a label, split by tabs or commas")
    if not table.header and not is_data(table.rows[0]) and _first_row_stands_out(table):
        table = Table.under(name, table.rows[0], table.rows)
    ids = _id_column(table, proteins) if id_column is None else table.chosen(id_column)
    return list(table_assignments(table, ids, label_column))


def table_assignments(table: Table, ids: int, label_column: Column | None) -> Iterator[Assignment]:
    """What each labelled row says, given the column of ids."""
    labels = None if label_column is None else table.chosen(label_column)
    others = [column for column in table.columns if column not in (ids, labels)]
    splits = _split_column(table, others)
    if labels is None:
        labels = _label_column(table, [column for column in others if column != splits])
    if labels == ids:
        raise DataError(f"{table.name}: column {table.describe([ids])} holds the ids, not labels")
    for row in table.rows:
        if not (found := split_labels(row.cell(labels))):
            continue
        if not row.cell(ids):
            raise table.error(row, f"the label {found[0]!r} has no id")
        split = _SPLITS.get(row.cell(splits).casefold())
        if splits is not None and split is None:
            raise table.error(row, f"the split is {row.cell(splits)!r}, not train, valid or test")
        yield Assignment(row.cell(ids), found, split)


def has_labels(table: Table) -> bool:
    """Whether a column's title says that it holds labels."""
    return any(column in table.columns for column in table.named(_LABEL_NAMES + _CLASS_NAMES))


def _first_row_stands_out(table: Table) -> bool:
    """Whether it is a header in unfamiliar words: labels recur further down, and titles do not."""
    first, *rest = table.rows
    return (
        bool(rest)
        and len(first.cells) >= len(rest[0].cells)
        and not any(
            cell and cell == other
            for row in rest
            for cell, other in zip(first.cells, row.cells, strict=False)
        )
    )


def _id_column(table: Table, proteins: IdIndex) -> int:
    named = table.named(ID_NAMES)

    def fit(column: int) -> tuple[bool, int, bool]:
        matched = len({proteins.find(row.cell(column)) for row in table.rows} - {None})
        # A title outranks a count, because row numbers can match ids that are numbers.
        return matched > 0 and column in named, matched, column in named

    return max(table.columns, key=fit)


def _split_column(table: Table, columns: list[int]) -> int | None:
    def is_split(column: int) -> list[bool]:
        return [row.cell(column).casefold() in _SPLITS for row in table.rows if row.cell(column)]

    if (column := table.first_named(["split"])) in columns:
        if any(is_split(column)):
            return column
        logger.warning("%s: ignored the split column, which has no train or test rows", table.name)
    return next((column for column in columns if all(is_split(column))), None)


def _label_column(table: Table, columns: list[int]) -> int:
    def named(names: tuple[str, ...]) -> list[int]:
        return [column for column in table.named(names) if column in columns]

    plausible = [column for column in columns if column not in named(_DESCRIPTIVE_NAMES)]
    if not table.named(SEQUENCE_NAMES) and len(columns) == 1:
        return columns[0]
    candidates = named(_LABEL_NAMES) or named(_CLASS_NAMES) or plausible
    if len(candidates) == 1:
        if not named(_LABEL_NAMES):
            logger.warning("%s: took labels from column %s", table.name, table.describe(candidates))
        return candidates[0]
    if columns == named(SEQUENCE_NAMES):
        raise DataError(f"{table.name}: there is no column of labels")
    raise DataError(
        f"{table.name}: cannot tell which column holds the labels; "
        f"choose with --label-column among {table.describe(candidates or columns)}"
    )
