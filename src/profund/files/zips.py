"""Outputs that are zip files: models, libraries and NPZ matrices."""

from pathlib import Path

from profund.errors import UsageError
from profund.files.streams import FilePath, format_suffix


def check_zip_name(path: FilePath | None) -> None:
    """Refuse a suffix such as `.gz`, under which a zip can be neither written nor read."""
    if path is not None and (suffix := Path(path).suffix).lower() != format_suffix(path):
        raise UsageError(f"{path}: this kind of file is compressed already, so leave out {suffix}")
