"""Opening inputs and outputs, with every failure as one line that names the file."""

import io
import json
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TextIO, TypeAlias

from xopen import xopen

from profund.errors import DataError, UsageError

if sys.platform != "win32":
    import fcntl

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

FilePath: TypeAlias = str | os.PathLike[str]

MAX_LINE = 5_000_000
"""The most characters in a line, or in a FASTA record."""

_BUFFER_SIZE = 1 << 16
_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_DESCRIPTOR_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def input_name(path: FilePath) -> str:
    """What messages call an input."""
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def format_suffix(path: FilePath | None) -> str:
    """The suffix that names a file's format: `.csv` for `a.CSV` and for `a.csv.gz`."""
    name = Path(os.fspath(path or "").lower())
    return (Path(name.stem) if name.suffix in _COMPRESSIONS else name).suffix


@contextmanager
def open_binary(path: FilePath) -> Iterator[io.BufferedReader]:
    """Read a file, a pipe or `-`, decompressed if its content is. The stream cannot seek."""
    name = input_name(path)
    with ExitStack() as stack:
        with _failing_as(f"{name}: cannot read"):
            if os.fspath(path) == "-":
                source = sys.stdin.buffer
            else:
                file = io.FileIO(path)
                file.name = ""  # xopen would trust a suffix over the content.
                source = stack.enter_context(io.BufferedReader(file))
            content = xopen(source, "rb", threads=0)
        if content is not source:
            stack.enter_context(content)
        yield stack.enter_context(io.BufferedReader(_Input(content, name), _BUFFER_SIZE))


@contextmanager
def open_text(path: FilePath) -> Iterator[TextIO]:
    """Read Unicode text, with any line ends. See `open_binary`."""
    with open_binary(path) as stream, as_text(stream) as text:
        yield text


def as_text(stream: io.BufferedReader) -> TextIO:
    """Decode a stream as UTF-8, or as the encoding that its byte-order mark names."""
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek()), errors="replace")


def peek_lines(stream: io.BufferedReader) -> list[str]:
    """The first lines that are not blank, left unread. The last may be cut short."""
    with as_text(io.BufferedReader(io.BytesIO(stream.peek()))) as head:
        return [text for line in head if (text := line.strip())]


def bounded_lines(text: TextIO, name: str) -> Iterator[tuple[int, str]]:
    """Each line with its number, refusing an endless one before it fills the memory."""
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            raise DataError(f"{name}, line {number}: over the limit of {MAX_LINE:,} characters")
        yield number, line


@contextmanager
def atomic_output(path: FilePath | None, *, inputs: Iterable[object] = ()) -> Iterator[BinaryIO]:
    """Write a file that appears only once it is whole, compressed if its name says so.

    `None` and `-` are standard output; devices and pipes are written directly. A path that cannot
    be written, or that is one of the paths among `inputs`, fails on entry, before any work.
    """
    if path is None or _is_standard_output(path):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    target = Path(path)
    failure = f"{target}: cannot write"
    with _failing_as(failure):
        if target.is_file() and any(_is_same_file(target, source) for source in inputs):
            raise UsageError(f"{target}: the output would overwrite an input")
    special = _is_special(target)
    with (
        _writing(target, failure) if special else _replacing(target, failure) as file,
        _compressing(file, target.suffix.lower()) as stream,
    ):
        yield stream


def check_outputs(*paths: FilePath | None, inputs: Iterable[object] = ()) -> None:
    """Fail now as `atomic_output` would after the work, or if two outputs are one file."""
    files = [Path(path) for path in paths if path is not None and not _is_standard_output(path)]
    files = [file for file in files if not _is_special(file) or file.is_dir()]
    if len({os.path.realpath(file) for file in files}) < len(files):
        raise UsageError("two outputs have the same path")
    for file in files:
        with suppress(_Rehearsal), atomic_output(file, inputs=inputs):
            raise _Rehearsal


class _Rehearsal(Exception):
    """Abandons an output before it replaces anything."""


def _is_standard_output(path: FilePath) -> bool:
    return os.fspath(path) in ("-", "/dev/stdout")


def _is_special(path: Path) -> bool:
    with _failing_as(f"{path}: cannot write"):
        return path.parent in _DESCRIPTOR_FOLDERS or (path.exists() and not path.is_file())


@contextmanager
def _replacing(path: Path, failure: str) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise DataError(f"{failure}: the file is read-only")
    with _draft(target, failure) as draft:
        with _writing(draft, failure) as stream:
            yield stream
        with _failing_as(failure):
            with draft.open("ab") as written:
                os.fsync(written)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


@contextmanager
def _draft(target: Path, failure: str) -> Iterator[Path]:
    """A new file beside the target, in place of any that a killed run left there."""
    prefix = f".profund-{zlib.crc32(os.fsencode(target.name)):08x}-"
    with suppress(OSError):
        for other in target.parent.glob(f"{prefix}*.tmp"):
            with suppress(OSError), _locked(other):
                other.unlink()
    with ExitStack() as stack:
        while True:
            # Not from tempfile, whose files are private whatever the umask.
            draft = target.with_name(f"{prefix}{os.urandom(8).hex()}.tmp")
            with _failing_as(failure):
                draft.touch(exist_ok=False)
            stack.callback(draft.unlink, missing_ok=True)
            try:
                stack.enter_context(_locked(draft))
            except (BlockingIOError, FileNotFoundError):
                continue  # Another run took it for abandoned just before the lock.
            except OSError:
                pass  # Where nothing can be locked, nothing is removed either.
            break
        yield draft


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """A lock that dies with its process. Windows needs none: it never removes an open file."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            fcntl.flock(stack.enter_context(path.open("r+b")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.stat()  # It may have gone between the opening and the lock.
        yield


def _writing(path: Path, failure: str) -> BinaryIO:
    with _failing_as(failure):
        return io.BufferedWriter(_Output(path, failure), _BUFFER_SIZE)


def _compressing(file: BinaryIO, suffix: str) -> AbstractContextManager[BinaryIO]:
    if suffix not in _COMPRESSIONS:
        return nullcontext(file)
    return xopen(file, "wb", format=suffix.removeprefix("."), threads=0)


def _is_same_file(target: Path, source: object) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    try:
        status = os.fstat(sys.stdin.fileno()) if os.fspath(source) == "-" else Path(source).stat()
    except OSError:
        return False
    return os.path.samestat(target.stat(), status)


@contextmanager
def _failing_as(failure: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has seen enough, which is no fault.
    except OSError as error:
        raise DataError(f"{failure}: {error.strerror or error}") from error


# These two name the file in the stream itself. Catching around a caller's `with` block instead
# would blame this file for the failures of any other that the block uses.


class _Input(io.RawIOBase):
    def __init__(self, content: BinaryIO, name: str) -> None:
        self._content = content
        self.name = name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        try:
            data = self._content.read(len(view))
        except Exception as error:  # Each decompressor has exceptions of its own.
            raise DataError(f"{self.name}: the file is truncated or damaged ({error})") from error
        view[: len(data)] = data
        return len(data)


class _Output(io.FileIO):
    def __init__(self, path: Path, failure: str) -> None:
        super().__init__(path, "w")
        self._failure = failure

    def write(self, data: "ReadableBuffer") -> int:
        with _failing_as(self._failure):
            return super().write(data)
