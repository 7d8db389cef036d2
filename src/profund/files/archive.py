"""The file format of models and libraries: a zip of a JSON manifest and NumPy arrays.

It holds plain data only. The reader names the dataclasses that may be built, and runs nothing
from the file.
"""

import dataclasses
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from tokenize import TokenError
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib.format import read_array, write_array
from scipy import sparse

from profund.arrays import Array
from profund.errors import DataError
from profund.files.streams import FilePath

MAX_BYTES = 4 << 30
"""The most that a model or library may unpack to. All of Pfam takes a sixth of it."""

_MANIFEST, _MAX_MANIFEST_BYTES = "manifest.json", 256 << 20
_FAULTS = (ValueError, TypeError, LookupError, EOFError, OSError, RuntimeError, MemoryError)
_PARSER_FAULTS = (zipfile.BadZipFile, zlib.error, SyntaxError, TokenError)


@dataclasses.dataclass(frozen=True)
class Format:
    name: str
    version: int
    types: Iterable[type]
    """The dataclasses that a file may hold. Their names and fields are part of the format."""

    def write(self, stream: BinaryIO, content: object, *, compress: bool = True) -> None:
        """The same content always gives the same bytes."""
        arrays: list[Array] = []
        manifest = {
            "format": self._tag,
            "version": self.version,
            "content": _flatten(content, arrays),
        }
        with zipfile.ZipFile(stream, "w") as archive:

            def member(name: str) -> Any:
                info = zipfile.ZipInfo(name)
                info.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
                return archive.open(info, "w", force_zip64=True)

            with member(_MANIFEST) as file:
                file.write(json.dumps(manifest).encode())
            for number, array in enumerate(arrays):
                with member(f"{number}.npy") as file:
                    write_array(file, np.asarray(array, order="C"), allow_pickle=False)

    def read(self, path: FilePath, expected: type = object) -> Any:
        try:
            with zipfile.ZipFile(path) as archive:
                content = self._read(archive, path)
            if not isinstance(content, expected):
                raise TypeError(f"it holds a {type(content).__name__}")
            return content
        except DataError:
            raise
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise DataError(f"{path}: cannot read: {error.strerror}") from error
        except (*_PARSER_FAULTS, *_FAULTS) as error:
            raise DataError(f"{path}: damaged, or not a {self._tag} ({error})") from error

    @property
    def _tag(self) -> str:
        return f"profund {self.name}"

    def _read(self, archive: zipfile.ZipFile, path: FilePath) -> Any:
        if (
            sum(member.file_size for member in archive.infolist()) > MAX_BYTES
            or archive.getinfo(_MANIFEST).file_size > _MAX_MANIFEST_BYTES
        ):
            raise DataError(f"{path}: unpacks to more than the limit for a {self.name}")
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] != self._tag:
            raise DataError(f"{path}: expected a {self._tag}, found a {manifest['format']}")
        if manifest["version"] > self.version:
            raise DataError(
                f"{path}: a newer profund wrote this {self.name} (format {manifest['version']}; "
                f"this one reads up to {self.version}): upgrade profund"
            )
        unread = set(archive.namelist())

        def open_once(name: str) -> IO[bytes]:
            unread.remove(name)  # or one array, named again and again, could fill the memory
            return archive.open(name)

        return _restore(manifest["content"], open_once, {t.__name__: t for t in self.types})


def _flatten(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": f"{len(arrays) - 1}.npy"}
    if sparse.issparse(value):
        rows = sparse.csr_array(value)
        return {"sparse": _flatten((rows.data, rows.indices, rows.indptr, rows.shape), arrays)}
    if dataclasses.is_dataclass(value):
        fields = {
            f.name: _flatten(getattr(value, f.name), arrays) for f in dataclasses.fields(value)
        }
        return {"type": type(value).__name__, "fields": fields}
    if isinstance(value, tuple | list):
        return [_flatten(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _restore(value: Any, member: Callable[[str], IO[bytes]], types: Mapping[str, type]) -> Any:
    match value:
        case {"array": name}:
            with member(name) as file:
                array = read_array(file, allow_pickle=False)
                if file.read(1):  # zipfile checks the CRC only on reaching the end
                    raise ValueError(f"{name} is longer than its header says")
                return array
        case {"sparse": parts}:
            *arrays, shape = _restore(parts, member, types)
            matrix = sparse.csr_array(tuple(arrays), shape=shape)
            matrix.check_format(full_check=True)
            return matrix
        case {"type": name, "fields": dict(fields)}:
            return types[name](**{key: _restore(x, member, types) for key, x in fields.items()})
        case list():
            return tuple(_restore(item, member, types) for item in value)
        case _:
            return value
