import bz2
import gzip
import lzma
import os
import random
import stat
from pathlib import Path

import pytest

from profund.errors import DataError, UsageError
from profund.files.streams import atomic_output, open_binary, open_text

DATA = random.Random(0).randbytes(2_000).hex().encode()
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


def read(path):
    with open_binary(path) as stream:
        return stream.read()


def write(path, data=DATA, **options):
    with atomic_output(path, **options) as stream:
        stream.write(data)


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
@pytest.mark.parametrize("name", ["a.txt", "a.gz", "a.xz"])
def test_compression_is_told_by_content(saved, compress, name):
    assert read(saved(compress(DATA), name)) == DATA


def test_standard_input(piped):
    assert read(piped(gzip.compress(DATA))) == DATA


def test_pipes():
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(gzip.compress(DATA))
    with os.fdopen(reading):
        assert read(f"/dev/fd/{reading}") == DATA


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
@pytest.mark.parametrize("damage", [lambda data: data[:-3], lambda data: data[:12] + data[90:]])
def test_damaged_archives(tmp_path, suffix, damage):
    path = tmp_path / f"a{suffix}"
    write(path)
    assert read(path) == DATA
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(DataError, match=f"a{suffix}: the file is truncated or damaged"):
        read(path)


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), ("", "Is a directory")])
def test_unreadable_paths(tmp_path, name, cause):
    with pytest.raises(DataError, match=f"cannot read: {cause}"):
        read(tmp_path / name)


def test_a_callers_own_errors_are_not_blamed_on_the_file(saved, tmp_path):
    with pytest.raises(KeyError), open_binary(saved(DATA)), atomic_output(tmp_path / "out"):
        raise KeyError


def test_text(saved):
    with open_text(saved(b"\xef\xbb\xbfa\r\nb\rc\xe9\n")) as text:
        assert list(text) == ["a\n", "b\n", "c\N{REPLACEMENT CHARACTER}\n"]


def test_output_appears_only_when_whole(tmp_path):
    path = tmp_path / "out"
    with atomic_output(path) as stream:
        stream.write(DATA)
        assert not path.exists()
    assert path.read_bytes() == DATA
    (tmp_path / "ordinary").touch()
    assert path.stat().st_mode == (tmp_path / "ordinary").stat().st_mode


def test_an_interruption_leaves_the_old_output(saved, tmp_path):
    path = saved("old", "out.gz")
    with pytest.raises(KeyboardInterrupt), atomic_output(path) as stream:
        stream.write(DATA)
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_links_are_followed_and_permissions_kept(saved, tmp_path):
    path, link = saved("old"), tmp_path / "link"
    path.chmod(0o600)
    link.symlink_to(path)
    write(link)
    assert link.is_symlink()
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (DATA, 0o600)


def test_inputs_are_never_overwritten(saved, tmp_path):
    path, link = saved("input"), tmp_path / "link"
    link.symlink_to(path)
    with pytest.raises(UsageError, match="would overwrite an input"):
        write(link, inputs=[None, "builtin", path])
    assert path.read_text() == "input"


@pytest.mark.parametrize("name", ["absent/out", ""])
def test_unwritable_paths_fail_before_the_work(tmp_path, name):
    with pytest.raises(DataError, match="cannot write"), atomic_output(tmp_path / name):
        pytest.fail("the work started")


@pytest.mark.parametrize("path", [None, "-", "/dev/stdout"])
def test_standard_output(capsysbinary, path):
    write(path)
    assert capsysbinary.readouterr().out == DATA


def test_named_pipes_are_written_directly(tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    with os.fdopen(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(fifo)
        assert reader.read() == DATA
    assert fifo.is_fifo()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
def test_a_full_disk():
    with pytest.raises(DataError, match="cannot write: No space left"):
        write("/dev/full")


def test_compressed_output_is_reproducible(tmp_path):
    write(tmp_path / "a.gz")
    write(tmp_path / "b.gz")
    compressed = (tmp_path / "a.gz").read_bytes()
    assert compressed == (tmp_path / "b.gz").read_bytes()
    assert compressed[4:8] == bytes(4), "the header holds a time"
    assert gzip.decompress(compressed) == DATA
