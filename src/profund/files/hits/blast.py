"""BLAST's tabular formats 6 and 7, which DIAMOND and MMseqs2 write too."""

import re
from collections.abc import Sequence

from profund.errors import DataError
from profund.files.hits.hit import NUMBER, Found, Lines, is_header, malformed, parse_hit

_FORMAT = "BLAST tabular"
_ROW = re.compile(rf"[^\t]+\t[^\t]+(\t{NUMBER}){{10}}(\t|$)")
_TITLE = re.compile(r"# (RPS|PSI|DELTA)?-?T?BLAST[PXN]? \d|# DIAMOND v")

# How format 7 titles the query, the subject, the score, the E-value, the start and the end.
_FIELDS = (
    r"query (id|acc)",
    r"subject (id|acc)",
    r"bit score",
    r"e-?value",
    r"q\. start",
    r"q\. end",
)
_DEFAULT_COLUMNS: Sequence[int | None] = (0, 1, 11, 10, 6, 7)


def recognises(line: str) -> bool:
    return bool(_ROW.match(line) or _TITLE.match(line))


def read(lines: Lines, name: str) -> Found:
    """The query is the protein, and each subject a family."""
    columns, width = _DEFAULT_COLUMNS, 12
    for index, (number, line) in enumerate(lines):
        if line.startswith("# Fields:"):
            titles = [title.strip().lower() for title in line.partition(":")[2].split(",")]
            columns, width = [_first_match(field, titles) for field in _FIELDS], len(titles)
            if None in columns[:2]:
                raise DataError(f"{name}, line {number}: the fields lack the query or the subject")
        if line.startswith("#") or (index == 0 and is_header(line)):
            continue
        cells = line.split("\t")
        try:
            if len(cells) < width:
                raise ValueError(f"expected {width} columns")
            if columns is _DEFAULT_COLUMNS and not re.fullmatch(NUMBER, cells[2].strip()):
                raise ValueError(f"expected the identity in column 3, found {cells[2]!r}")
            protein, family, *values = ("" if at is None else cells[at].strip() for at in columns)
            yield protein, parse_hit(family, "", *values)
        except ValueError as error:
            raise malformed(name, number, _FORMAT, error) from None


def _first_match(pattern: str, titles: Sequence[str]) -> int | None:
    return next((column for column, title in enumerate(titles) if re.match(pattern, title)), None)
