"""Building and listing domain libraries."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from profund.errors import UsageError
from profund.files.sources import ProteinSource, read_proteins
from profund.files.streams import FilePath, atomic_output, check_outputs
from profund.files.zips import check_zip_name
from profund.library.base import Library, SegmentLibrary
from profund.library.building import from_proteins, from_segments
from profund.library.catalogue import named_libraries
from profund.library.discovery.rounds import MAX_COLUMNS
from profund.library.reading import LIBRARY_FORMAT, read_library
from profund.runtime import DEFAULT_RUNTIME, Runtime


@dataclass(frozen=True)
class Installed:
    name: str
    path: Path
    library: Library | None
    """None until it is fetched."""


def list_libraries() -> Iterator[Installed]:
    for name, path in named_libraries().items():
        yield Installed(name, path, LIBRARY_FORMAT.read(path, Library) if path.exists() else None)


def build_library(
    source: FilePath,
    output: FilePath,
    *,
    keep_segments: bool = False,
    runtime: Runtime = DEFAULT_RUNTIME,
) -> Library:
    """Prepare profiles, alignments or labelled segments for fast search.

    Segments become profiles, which are faster and find more, unless `keep_segments` is set.
    """
    check_zip_name(output)
    check_outputs(output, inputs=[source])
    with runtime.working("building") as workers:
        library = read_library(source, workers)
        if isinstance(library, SegmentLibrary) and not keep_segments:
            library = from_segments(library, workers)
    return save_library(library, output)


def discover_library(
    proteins: ProteinSource,
    output: FilePath,
    *,
    max_columns: int = MAX_COLUMNS,
    runtime: Runtime = DEFAULT_RUNTIME,
) -> Library:
    """Find the families that recur in plain proteins. A run that was stopped resumes."""
    if max_columns < 1:
        raise UsageError(f"a library needs at least 1 column, not {max_columns}")
    check_zip_name(output)
    check_outputs(output, inputs=[proteins])
    records = read_proteins(proteins)
    with runtime.working("discovering") as workers, runtime.scratch() as work:
        library, _ = from_proteins(records, workers, work=work, max_columns=max_columns)
    return save_library(library, output)


def save_library(library: Library, path: FilePath) -> Library:
    with atomic_output(path) as stream:
        LIBRARY_FORMAT.write(stream, library)
    return library
