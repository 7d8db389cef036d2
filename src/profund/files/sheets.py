"""The rows of a delimited text file or a workbook, with every cell as text."""

import csv
import io
import logging
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO, NamedTuple

from profund.errors import DataError
from profund.files.streams import MAX_LINE

MAX_BYTES = 300_000_000
MAX_ROWS = 5_000_000

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # Nearly any bytes pass for the last.
_SAMPLE_LINES = 200

logger = logging.getLogger(__name__)


class Row(NamedTuple):
    """A row that is not empty, without stray spaces or empty cells at its end."""

    number: int
    """As an editor or a spreadsheet shows it."""
    cells: tuple[str, ...]

    def cell(self, column: int | None) -> str:
        """The text in a column, or "" if there is no such column."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def read_rows(stream: BinaryIO, name: str) -> list[Row]:
    """Read a whole table, which messages call `name`. The content tells its format."""
    data = _read_bounded(stream, name)
    read = _workbook_rows if data.startswith(_WORKBOOK_SIGNATURES) else _text_rows
    if rows := read(data, name):
        return rows
    raise DataError(f"{name}: the file is empty")


def _read_bounded(stream: BinaryIO, name: str) -> bytes:
    data, lines = io.BytesIO(), 0
    for block in iter(partial(stream.read, MAX_LINE), b""):
        breaks = max(block.count(b"\n"), block.count(b"\r"))
        if len(block) == MAX_LINE and not breaks:
            raise DataError(f"{name}: a line is over the limit of {MAX_LINE:,} characters")
        lines += breaks
        data.write(block)
        _check_size(name, data.tell(), lines)
    return data.getvalue()


def _check_size(name: str, size: int, lines: int = 0) -> None:
    if size > MAX_BYTES or lines > MAX_ROWS:
        raise DataError(
            f"{name}: over the limit for a table of {MAX_BYTES // 10**6} MB and {MAX_ROWS:,} rows"
        )


def _tidy(numbered: Iterable[tuple[int, Iterable[str | None]]]) -> Iterator[Row]:
    for number, raw in numbered:
        cells = [(cell or "").strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(number, tuple(cells))


def _text_rows(data: bytes, name: str) -> list[Row]:
    from charset_normalizer import from_bytes

    # Ids and labels are not prose, so how odd the text looks must neither rule out nor rank.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise DataError(f"{name}: not a workbook, nor text in UTF-8, UTF-16 or Windows-1252")
    text = io.StringIO(str(match), newline=None)
    delimiter = _delimiter(list(islice(filter(str.strip, text), _SAMPLE_LINES)))
    text.seek(0)
    # Unless strict, a quotation mark left open silently swallows the rows after it.
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    try:
        rows.extend(_tidy((reader.line_num, cells) for cells in reader))
    except csv.Error as error:
        number = rows[-1].number + 1 if rows else 1
        cause = "a cell is too long" if "limit" in str(error) else "quotation marks do not pair up"
        raise DataError(f"{name}, row {number}: {cause}") from error
    return rows


def _delimiter(lines: list[str]) -> str:
    """The mark that splits most lines, most evenly. `csv.Sniffer` is misled by titles and `;`."""

    def fit(mark: str) -> tuple[int, int]:
        cut = (line[: csv.field_size_limit()] for line in lines if mark in line.rstrip(" \n"))
        widths = Counter(len(next(csv.reader([line], delimiter=mark))) for line in cut)
        del widths[1]
        return widths.total(), max(widths.values(), default=0)

    best = max("\t,;", key=fit)
    # Any prose holds spaces, so they count only where nothing else comes close.
    return " " if fit(" ")[0] > 2 * fit(best)[0] else best


def _workbook_rows(data: bytes, name: str) -> list[Row]:
    """The first visible sheet that holds a table."""
    import fastexcel

    tables = {}
    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                _check_size(name, sum(member.file_size for member in archive.infolist()))
        workbook = fastexcel.read_excel(data)
        for title in workbook.sheet_names:
            sheet = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            rows = list(_tidy(enumerate(sheet.to_polars().iter_rows(), 1)))
            if sheet.visible == "visible" and any(row.filled > 1 for row in rows):
                tables[title] = rows
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise DataError(f"{name}: a damaged workbook, or an archive to unpack first") from error
    if not tables:
        raise DataError(f"{name}: no sheet holds a table of two or more columns")
    title, *others = tables
    if others:
        logger.warning("%s: read the sheet %r, and not %s", name, title, str(others)[1:-1])
    return tables[title]
