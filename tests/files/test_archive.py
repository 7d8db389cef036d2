import io
import json
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from profund.errors import DataError
from profund.files import archive
from profund.files.archive import Format


@dataclass(frozen=True)
class Box:
    content: object


FORMAT = Format("box", 2, [Box])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.box"


def write(path, content, format=FORMAT, **options):
    with path.open("wb") as stream:
        format.write(stream, content, **options)
    return path


def forge(path, content, array=None):
    with zipfile.ZipFile(path, "w") as file:
        manifest = {"format": "profund box", "version": 2, "content": content}
        file.writestr("manifest.json", json.dumps(manifest))
        if array is not None:
            np.save(buffer := io.BytesIO(), array)
            file.writestr("0.npy", buffer.getvalue())
    return path


@pytest.mark.parametrize("compress", [True, False])
def test_content_comes_back(path, compress):
    plain = Box(("α", None, True, np.float32(1.5), np.inf, Box(())))
    records = np.array([(1, 2.5)], [("a", np.int32), ("b", np.float32)])
    arrays = records, np.arange(6, dtype=np.int8).reshape(2, 3).T, np.zeros((0, 4))
    write(path, [plain, arrays, sparse.csr_array(np.eye(3, 4))], compress=compress)
    found_plain, found_arrays, matrix = FORMAT.read(path)
    assert found_plain == plain
    for found, expected in zip(found_arrays, arrays, strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)
    np.testing.assert_array_equal(matrix.toarray(), np.eye(3, 4))


def test_bytes_depend_on_neither_the_time_nor_the_layout_in_memory(path):
    array = np.arange(6).reshape(2, 3)
    assert write(path, array).read_bytes() == write(path, np.asfortranarray(array)).read_bytes()
    with zipfile.ZipFile(path) as file:
        assert {member.date_time[0] for member in file.infolist()} == {1980}


def test_older_versions_are_read_and_newer_ones_refused(path):
    assert FORMAT.read(write(path, 7, replace(FORMAT, version=1))) == 7
    with pytest.raises(DataError, match=r"format 3; this one reads up to 2\): upgrade"):
        FORMAT.read(write(path, 7, replace(FORMAT, version=3)))


def test_another_kind_of_file_is_named(path):
    with pytest.raises(DataError, match="expected a profund box, found a profund model"):
        FORMAT.read(write(path, 7, replace(FORMAT, name="model")))


def test_a_missing_file_or_a_folder(path):
    for unreadable in (path, path.parent):
        with pytest.raises(DataError, match="cannot read"):
            FORMAT.read(unreadable)


@pytest.mark.parametrize("compress", [True, False])
def test_damage_to_any_byte_is_refused_or_harmless(path, compress):
    whole = write(path, Box(np.arange(10)), compress=compress).read_bytes()
    for place, byte in enumerate(whole):
        flips = (whole[:place] + bytes([byte ^ bits]) + whole[place + 1 :] for bits in (4, 14, 255))
        for damaged in map(io.BytesIO, (whole[:place], *flips)):
            try:
                assert FORMAT.read(damaged).content.tolist() == list(range(10))
            except DataError as error:
                assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("old", "new"), [(b"(9000,)", b"(1000,)"), (b"<i8", b"<i4"), (b"00,)", b"00,(")]
)
def test_damage_to_the_header_of_a_large_array_is_refused(path, old, new):
    whole = write(path, np.arange(9000), compress=False).read_bytes()
    path.write_bytes(whole.replace(old, new, 1))
    with pytest.raises(DataError, match="damaged"):
        FORMAT.read(path)


def test_no_code_from_the_file_runs(path, tmp_path):
    marker = tmp_path / "ran"

    class Pickled:
        def __reduce__(self):
            return Path.touch, (marker,)

    with pytest.raises(DataError, match="damaged"):
        FORMAT.read(forge(path, {"array": "0.npy"}, np.array([Pickled()])))
    with pytest.raises(DataError, match="damaged"):
        FORMAT.read(forge(path, {"type": "open", "fields": {"file": str(marker), "mode": "w"}}))
    assert not marker.exists()


@pytest.mark.parametrize(
    "content",
    [
        {"type": "Box", "fields": {"other": 1}},
        {"array": "absent.npy"},
        {"sparse": [[1.0], [99], [0, 1], [1, 2]]},
    ],
)
def test_content_that_does_not_fit_is_refused(path, content):
    with pytest.raises(DataError, match="damaged"):
        FORMAT.read(forge(path, content))


def test_a_small_file_cannot_unpack_past_the_limit(path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 100_000)
    assert write(path, np.zeros(100_000)).stat().st_size < 10_000
    with pytest.raises(DataError, match="more than the limit"):
        FORMAT.read(path)
