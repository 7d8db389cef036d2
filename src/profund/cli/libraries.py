"""profund library."""

import logging
from typing import Annotated

from typer import Argument, Option, Typer

from profund.cli import options as o
from profund.errors import UsageError

app = Typer(help="List, fetch or build domain libraries.", rich_markup_mode=None)
logger = logging.getLogger(__name__)


@app.command("list")
def list_() -> None:
    """List the libraries that go by a name."""
    from profund.files.tables import write_table
    from profund.jobs.libraries import list_libraries

    rows = [
        (entry.name, "installed", len(found.families), found.checksum[:12], str(entry.path))
        if (found := entry.library)
        else (entry.name, "not fetched", None, None, None)
        for entry in list_libraries()
    ]
    columns = {"name": str, "state": str, "families": int, "checksum": str, "path": str}
    write_table(None, columns, rows)


@app.command()
def fetch(
    name: Annotated[str, Argument(metavar="pfam", help="The one library that can be fetched.")],
    source: Annotated[
        str | None,
        o.text("--from", metavar="SOURCE", help="A mirror's address, a folder or a file."),
    ] = None,
) -> None:
    """Download Pfam from EBI, and prepare it for fast search."""
    if name.lower() != "pfam":
        raise UsageError(f"only pfam can be fetched, not {name!r}")
    from profund.library.pfam import fetch_pfam

    logger.info("installed %s; use it with --library pfam", fetch_pfam(source, progress=True))


@app.command()
def build(
    source: Annotated[
        str,
        Argument(metavar="SOURCE", help="Profiles, alignments, or segments headed '>id family'."),
    ],
    output: Annotated[str, o.text("-o", "--output", metavar="NAME.library", help="The library.")],
    discover: Annotated[
        bool, Option("--discover", help="SOURCE holds plain proteins: find their families.")
    ] = False,
    keep_segments: Annotated[
        bool, Option("--keep-segments", help="Search the segments themselves, as the papers do.")
    ] = False,
    max_columns: Annotated[
        int, Option(metavar="N", help="Discovery stops at this total length of profiles.")
    ] = 3_500_000,
    threads: o.Threads = None,
    no_cache: o.NoCache = False,
) -> None:
    """Build a library of your own."""
    from profund.jobs.libraries import build_library, discover_library

    runtime = o.runtime(threads, no_cache)
    if discover:
        library = discover_library(source, output, max_columns=max_columns, runtime=runtime)
    else:
        library = build_library(source, output, keep_segments=keep_segments, runtime=runtime)
    logger.info("saved %s, with %d families", output, len(library.families))
