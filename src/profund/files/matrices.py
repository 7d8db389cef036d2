"""Writing feature matrices with the names of their rows and columns."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np
from scipy import sparse

from profund.arrays import Array, Sparse
from profund.errors import DataError
from profund.files.streams import FilePath, atomic_output, format_suffix
from profund.files.tables import Cell, format_cell, write_table
from profund.files.zips import check_zip_name

_SVMLIGHT_SUFFIXES = (".svm", ".svmlight", ".libsvm")


def check_matrix_name(path: FilePath | None) -> None:
    if format_suffix(path) == ".npz":
        check_zip_name(path)


def write_matrix(
    path: FilePath | None,
    matrix: Array | Sparse,
    rows: Sequence[str],
    columns: Sequence[str],
) -> None:
    """Write `.npz`, SVMlight (`.svm`, `.svmlight`, `.libsvm`), or else a table by `write_table`."""
    if matrix.shape != (len(rows), len(columns)):
        raise ValueError(f"{len(rows)} and {len(columns)} names for a {matrix.shape} matrix")
    check_matrix_name(path)
    suffix = format_suffix(path)
    if suffix == ".npz" or suffix in _SVMLIGHT_SUFFIXES:
        with atomic_output(path) as stream:
            (_write_npz if suffix == ".npz" else _write_svmlight)(stream, matrix, rows, columns)
        return
    types: dict[str, type] = {"id": str, **dict.fromkeys(columns, float)}
    if len(types) <= len(columns):
        raise DataError(
            "a table needs distinct column names, none of them 'id'; write .npz instead"
        )
    write_table(path, types, _named_rows(matrix, rows))


def _named_rows(matrix: Any, rows: Sequence[str]) -> Iterator[list[Cell]]:
    for number, name in enumerate(rows):
        values = matrix[[number]].toarray()[0] if sparse.issparse(matrix) else matrix[number]
        yield [name, *values.astype(float).tolist()]


def _write_npz(
    stream: BinaryIO, matrix: Array | Sparse, rows: Sequence[str], columns: Sequence[str]
) -> None:
    arrays: dict[str, Any] = (
        _as_scipy_saves(matrix) if sparse.issparse(matrix) else {"matrix": matrix}
    )
    arrays |= {"rows": np.array(rows, dtype=str), "columns": np.array(columns, dtype=str)}
    np.savez_compressed(stream, **arrays)


def _as_scipy_saves(matrix: Sparse) -> dict[str, Array]:
    """The arrays that `load_npz` looks for. It ignores any others beside them."""
    saved = io.BytesIO()
    sparse.save_npz(saved, matrix, compressed=False)
    saved.seek(0)
    with np.load(saved) as arrays:
        return dict(arrays)


def _write_svmlight(
    stream: BinaryIO, matrix: Array | Sparse, rows: Sequence[str], columns: Sequence[str]
) -> None:
    """Features count from 1 and every target is 0. scikit-learn's writer cannot name rows."""
    for feature, name in enumerate(columns, 1):
        stream.write(f"# {feature} {format_cell(name)}\n".encode())
    compact = sparse.csr_array(matrix, dtype=float, copy=True)
    compact.sum_duplicates()  # Also sorts each row, as the format demands.
    for name, start, end in zip(rows, compact.indptr, compact.indptr[1:], strict=False):
        pairs = zip(compact.indices[start:end].tolist(), compact.data[start:end], strict=True)
        features = "".join(f" {column + 1}:{value:.7g}" for column, value in pairs)
        stream.write(f"0{features} # {format_cell(name)}\n".encode())
