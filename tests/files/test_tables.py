import gzip
import subprocess
import sys
import zipfile

import fastexcel
import numpy as np
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from profund.errors import DataError
from profund.files.matrices import write_matrix
from profund.files.tables import format_cell, write_table

COLUMNS = {"id": str, "length": int, "score": float}
ROWS = [("007", 12345678, 1234.5), ("=1+1", 3, -1.5e-80), ('"a,b"', None, None)]
TSV = 'id\tlength\tscore\n007\t12345678\t1234.5\n=1+1\t3\t-1.5e-80\n"a,b"\t\t\n'


def test_tsv_keeps_ids_as_typed(capsys, tmp_path):
    write_table(None, COLUMNS, ROWS)
    assert capsys.readouterr().out == TSV
    write_table(tmp_path / "a.tsv.gz", COLUMNS, ROWS, header=False)
    assert gzip.decompress((tmp_path / "a.tsv.gz").read_bytes()).decode() == TSV.split("\n", 1)[1]


def test_csv_runs_no_formula(tmp_path):
    write_table(tmp_path / "a.CSV", COLUMNS, ROWS)
    assert (tmp_path / "a.CSV").read_text() == (
        'id,length,score\n007,12345678,1234.5\n\'=1+1,3,-1.5e-80\n"""a,b""",,\n'
    )


def test_xlsx_keeps_text_as_text(tmp_path):
    rows = [*ROWS, ("<r><f>1</f></r>", 1, 1.0)]
    write_table(tmp_path / "a.xlsx", COLUMNS, rows)
    assert fastexcel.read_excel(tmp_path / "a.xlsx").load_sheet(0).to_polars().rows() == rows
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")


def test_xlsx_never_cuts_a_cell_short(tmp_path):
    with pytest.raises(DataError, match="row 2, column 1 is more than an xlsx sheet"):
        write_table(tmp_path / "a.xlsx", {"id": str}, [["a" * 40_000]])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rows", [[], ROWS, ROWS * 7_000], ids=len)
def test_parquet_keeps_types(tmp_path, rows):
    write_table(tmp_path / "a.parquet", COLUMNS, iter(rows))
    frame = polars.read_parquet(tmp_path / "a.parquet")
    assert frame.rows() == rows
    assert frame.schema.to_python() == COLUMNS


def test_the_output_is_opened_before_any_row_is_computed(tmp_path):
    rows = iter(ROWS)
    with pytest.raises(DataError, match="cannot write"):
        write_table(tmp_path / "absent" / "a.parquet", COLUMNS, rows)
    assert list(rows) == ROWS


def test_numpy_numbers():
    values = [np.float32(0.987), np.int64(123456789), np.float64("nan")]
    assert list(map(format_cell, values)) == ["0.987", "123456789", ""]


@given(st.text())
def test_text_cannot_break_a_row(text):
    cell = format_cell(text)
    assert "\t" not in cell
    assert len(f"a{cell}b".splitlines()) == 1


def test_fasta_and_tsv_need_no_heavy_import():
    script = "import sys, profund.files.sources, profund.files.tables; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "polars", "xlsxwriter", "charset_normalizer"} & set(modules)


MATRIX = np.array([[0, 1.5], [0, 0], [0.25, 3]], dtype=np.float32)
NAMES = (["a", "007", "é"], ["PF1", "PF2"])
either_layout = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])


@either_layout
def test_matrix_as_tsv(capsys, layout):
    write_matrix(None, layout(MATRIX), *NAMES)
    assert capsys.readouterr().out == "id\tPF1\tPF2\na\t0\t1.5\n007\t0\t0\né\t0.25\t3\n"


@either_layout
def test_matrix_as_npz(tmp_path, layout):
    path = tmp_path / "a.npz"
    write_matrix(path, layout(MATRIX), *NAMES)
    with np.load(path, allow_pickle=False) as arrays:
        assert (arrays["rows"].tolist(), arrays["columns"].tolist()) == NAMES
        matrix = arrays["matrix"] if layout is np.asarray else sparse.load_npz(path).toarray()
    assert np.array_equal(matrix, MATRIX)


@either_layout
def test_matrix_as_svmlight(tmp_path, layout):
    path = tmp_path / "a.svm"
    write_matrix(path, layout(MATRIX), *NAMES)
    assert path.read_text() == "# 1 PF1\n# 2 PF2\n0 2:1.5 # a\n0 # 007\n0 1:0.25 2:3 # é\n"
    assert np.array_equal(load_svmlight_file(path)[0].toarray(), MATRIX)
