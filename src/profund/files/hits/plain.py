"""A table of proteins and families, as a person or `profund domains` writes it."""

from typing import BinaryIO

from profund.errors import DataError
from profund.files.columns import ID_NAMES, Table
from profund.files.hits.hit import Found, parse_hit
from profund.files.sheets import read_rows

_FAMILY_NAMES = (
    *("family", "families", "family id", "domain", "domains", "domain id"),
    *("interpro", "pfam", "signature", "hit"),
)
_DETAIL_NAMES = (("name",), ("score", "bit score", "bits"), ("evalue",), ("start",), ("end",))
_NAMES = (*ID_NAMES, *_FAMILY_NAMES, *(name for names in _DETAIL_NAMES for name in names))


def read(stream: BinaryIO, name: str) -> Found:
    # One familiar word proves no header, since a family may be called "domain".
    table = Table.find(name, read_rows(stream, name), _NAMES, at_least=2)
    ids, families, details = _columns(table)
    for row in table.rows:
        try:
            for family in filter(None, map(str.strip, row.cell(families).split(";"))):
                if not row.cell(ids):
                    raise ValueError(f"the family {family!r} has no protein")
                if family != "-":
                    yield row.cell(ids), parse_hit(family, *map(row.cell, details))
        except ValueError as error:
            raise table.error(row, error) from None


def _columns(table: Table) -> tuple[int, int, list[int | None]]:
    """Where the ids, the families and the other fields of a `Hit` are."""
    if not table.header and len(table.columns) == 3:
        ids, families, scores = table.columns
        return ids, families, [None, scores]
    # Ids and families under unfamiliar titles, or none, come in that order.
    unnamed = [column for column in table.columns if column not in table.named(_NAMES)]
    titled = [table.first_named(names) for names in (ID_NAMES, _FAMILY_NAMES)]
    if None in titled and len(unnamed) != titled.count(None):
        raise DataError(
            f"{table.name}: not InterProScan TSV, a HMMER domain table, BLAST tabular, "
            "or a table with the columns 'id' and 'family'"
        )
    ids, families = (unnamed.pop(0) if column is None else column for column in titled)
    details = (table.first_named(names) for names in _DETAIL_NAMES)
    return ids, families, [None if column == ids else column for column in details]
