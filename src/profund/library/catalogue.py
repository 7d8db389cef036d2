"""Libraries by name."""

from pathlib import Path

from profund.errors import DataError
from profund.files.streams import FilePath
from profund.folders import BUNDLED, cache_folder

BUILTIN, PFAM = "builtin", "pfam"


def named_libraries() -> dict[str, Path]:
    """Where each is kept, once it is installed."""
    return {BUILTIN: BUNDLED / "builtin.library", PFAM: cache_folder("libraries", "pfam.library")}


def lasting_name(library: FilePath) -> str:
    """What finds this library again from any folder."""
    return str(library) if library in named_libraries() else str(Path(library).absolute())


def locate(library: FilePath) -> Path:
    path = named_libraries().get(library, Path(library))  # type: ignore[arg-type]
    if library == PFAM and not path.exists():
        raise DataError("Pfam is not installed: run 'profund library fetch pfam' once")
    return path
