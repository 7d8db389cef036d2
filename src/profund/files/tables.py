"""Writing tables, a row at a time."""

import codecs
import csv
import math
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, TypeAlias

from profund.errors import DataError
from profund.files.streams import FilePath, atomic_output, format_suffix

Cell: TypeAlias = str | int | float | None
Rows: TypeAlias = Iterable[Sequence[Cell]]

_BREAKS = str.maketrans(dict.fromkeys("\t\n\v\f\r\x1c\x1d\x1e\x85\u2028\u2029", " "))
_FORMULA_STARTS = ("=", "+", "-", "@")
_PARQUET_BATCH = 20_000


def write_table(
    path: FilePath | None,
    columns: Mapping[str, type],
    rows: Rows,
    *,
    header: bool = True,
) -> None:
    """Write TSV, or what the suffix names: `.csv`, `.xlsx` or `.parquet`.

    `columns` gives the type of each: `str`, `int` or `float`. The output is opened, as by
    `atomic_output`, before the first row is asked for.
    """
    suffix = format_suffix(path)
    with atomic_output(path) as stream:
        if suffix == ".parquet":
            _write_parquet(stream, columns, rows)
        else:
            write = {".csv": _write_csv, ".xlsx": _write_xlsx}.get(suffix, _write_tsv)
            write(stream, chain([list(columns)], rows) if header else rows)


def format_cell(value: Cell) -> str:
    """A value as compact text on one line. Floats keep seven digits, all that a float32 has."""
    if isinstance(value, str):
        return value if value.isprintable() else value.translate(_BREAKS)
    if value is None or math.isnan(value):
        return ""
    return f"{value:d}" if hasattr(value, "__index__") else f"{value:.7g}"


def _write_tsv(stream: BinaryIO, rows: Rows) -> None:
    for row in rows:
        stream.write(("\t".join(map(format_cell, row)) + "\n").encode())


def _write_csv(stream: BinaryIO, rows: Rows) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(stream), lineterminator="\n")
    writer.writerows(map(_inert, row) for row in rows)


def _inert(value: Cell) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    text = format_cell(value)
    is_formula = isinstance(value, str) and text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_formula else text


def _write_xlsx(stream: BinaryIO, rows: Rows) -> None:
    from xlsxwriter import Workbook

    with Workbook(stream, {"constant_memory": True, "nan_inf_to_errors": True}) as workbook:
        workbook.set_properties({"created": datetime(2000, 1, 1)})  # Same rows, same bytes.
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            for column, value in enumerate(row):
                if not (text := format_cell(value)):
                    continue
                if not isinstance(value, str):
                    failed = sheet.write_number(number, column, float(text))
                elif text.startswith("<r>"):  # In one piece, XlsxWriter would take it for XML.
                    failed = sheet.write_rich_string(number, column, "<", "r", text[2:])
                else:
                    failed = sheet.write_string(number, column, text)
                if failed:
                    raise DataError(
                        f"row {number + 1:,}, column {column + 1:,} is more than an xlsx sheet "
                        "can hold; write .tsv or .parquet instead"
                    )


def _write_parquet(stream: BinaryIO, columns: Mapping[str, type], rows: Rows) -> None:
    import polars

    # Polars cannot append to a file, but it can join files without loading them.
    with tempfile.TemporaryDirectory() as folder:
        parts = []
        for number, batch in enumerate(_batches(iter(rows))):
            parts.append(Path(folder, f"{number}.parquet"))
            polars.DataFrame(batch, schema=dict(columns), orient="row").write_parquet(parts[-1])
        whole = Path(folder, "whole.parquet")
        polars.scan_parquet(parts, glob=False).sink_parquet(whole)
        with whole.open("rb") as written:
            shutil.copyfileobj(written, stream)


def _batches(rows: Iterator[Sequence[Cell]]) -> Iterator[list[Sequence[Cell]]]:
    """Lists of rows: at least one, so that a table with no rows still has its columns."""
    yield list(islice(rows, _PARQUET_BATCH))
    while batch := list(islice(rows, _PARQUET_BATCH)):
        yield batch
