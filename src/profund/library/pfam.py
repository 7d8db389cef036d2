"""Installing Pfam, from EBI, a mirror or local files."""

import hashlib
import logging
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from http import HTTPStatus
from http.client import IncompleteRead
from itertools import count
from pathlib import Path
from typing import Any

import pooch  # type: ignore[import-untyped]

from profund.errors import DataError
from profund.files.hits.hit import unversioned
from profund.files.streams import FilePath, atomic_output, bounded_lines, open_text
from profund.folders import make_private
from profund.library.base import Library, ProfileLibrary
from profund.library.catalogue import PFAM, named_libraries
from profund.library.reading import LIBRARY_FORMAT, read_library
from profund.progress import showing
from profund.workers import Workers

RELEASE = "38.0"
ADDRESS = f"https://ftp.ebi.ac.uk/pub/databases/Pfam/releases/Pfam{RELEASE}/"
PROFILES, CLANS, CHECKSUMS = "Pfam-A.hmm.gz", "Pfam-A.clans.tsv.gz", "md5_checksums"
RETRIES = 3
TIMEOUT_SECONDS = 60
"""The longest silence from a server. A slow download may take any time."""

_SCRATCH_PREFIX, _ABANDONED_SECONDS = ".pfam-", 24 * 3600
_PASSING_FAULTS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_CHECKSUM_LINE = re.compile(r"([0-9a-fA-F]{32})\s+\*?(?:\./)?(.+)")
_CLAN_LINE = re.compile(r"(PF[\d.]+)\t(CL\d+|\\N|)(\t.*)?")

logger = logging.getLogger(__name__)


def fetch_pfam(source: FilePath | None = None, *, progress: bool = False) -> Path:
    """Install Pfam as the library `pfam`, and return its path.

    `source` is the http(s) address of a folder laid out as EBI's, such a local folder, or a file
    of profiles in one. An existing install is replaced only by a whole new one.
    """
    origin, target = str(ADDRESS if source is None else source), named_libraries()[PFAM]
    try:
        with _scratch(target.parent) as scratch:
            if "://" in origin:
                library = _from_address(origin.rstrip("/") + "/", scratch, progress)
            else:
                library = _from_disk(Path(origin))
            with atomic_output(scratch / target.name) as stream:
                LIBRARY_FORMAT.write(stream, library, compress=False)
            (scratch / target.name).replace(target)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise DataError(f"cannot install Pfam: {place}{_reason(error)}") from error
    return target


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """A folder for unfinished files. A killed process leaves its own, which a later one removes."""
    make_private(folder)
    for leftover in folder.glob(f"{_SCRATCH_PREFIX}*"):
        with suppress(OSError):
            if time.time() - leftover.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(leftover)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=folder) as scratch:
        yield Path(scratch)


def _from_address(address: str, scratch: Path, progress: bool) -> Library:
    if not address.lower().startswith(("http://", "https://")):
        raise DataError(f"{address}: expected an http or https address, a folder or a file")
    if address.endswith(f"/{PROFILES}/"):
        address = address.removesuffix(f"{PROFILES}/")
    try:
        checksums = _read_checksums(_download(address, scratch / CHECKSUMS, None, False))
        if PROFILES not in checksums:
            raise DataError(f"{address}{CHECKSUMS}: lists no checksum for {PROFILES}")
        # The small file comes first, so that its faults show before the long download.
        clans = _read_clans(_download(address, scratch / CLANS, _listed(CLANS, checksums), False))
        profiles = _download(address, scratch / PROFILES, checksums[PROFILES], progress)
        return _prepare(profiles, clans)
    except DataError as error:  # The user knows the files by their addresses.
        message = re.sub(rf"{re.escape(str(scratch))}[/\\]", lambda _: address, str(error))
        raise DataError(message) from error


def _from_disk(source: Path) -> Library:
    profiles = _find(source, PROFILES) if source.is_dir() else source
    if profiles is None:
        raise DataError(f"{source}: holds neither {PROFILES} nor {Path(PROFILES).stem}")
    if not profiles.is_file():
        raise DataError(f"{source}: no such file or folder")
    table, listing = _find(profiles.parent, CLANS), _find(profiles.parent, CHECKSUMS)
    checksums = _read_checksums(listing) if listing else {}
    for path in filter(None, (profiles, table)):
        if expected := _listed(path.name, checksums):
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
            if digest.hexdigest() != expected:
                raise DataError(f"{path}: does not match its checksum in {listing}")
    if table is None:
        logger.warning("No %s beside %s: overlapping hits will not be resolved", CLANS, profiles)
    return _prepare(profiles, _read_clans(table) if table else {})


def _find(folder: Path, name: str) -> Path | None:
    """A release's file, as published or unpacked."""
    return next(filter(Path.is_file, (folder / name, folder / name.removesuffix(".gz"))), None)


def _prepare(profiles: Path, clans: dict[str, str]) -> Library:
    logger.info("Preparing the profiles for search")
    library = read_library(profiles, Workers(1))
    if not isinstance(library, ProfileLibrary):
        raise DataError(f"{profiles}: expected Pfam's profiles, found sequences")
    accessions = library.families.accessions
    if clans and (unlisted := sum(accession not in clans for accession in accessions)):
        logger.warning(
            "The clans table lacks %d of the %d families, whose overlaps will not be resolved",
            unlisted,
            len(accessions),
        )
    assigned = tuple(clans.get(accession, "") for accession in accessions)
    return replace(library, families=replace(library.families, clans=assigned))


def _read_checksums(path: Path) -> dict[str, str]:
    """Each file's MD5, from the output of md5sum."""
    matches = (_CHECKSUM_LINE.fullmatch(line) for _, line in _lines(path))
    return {match[2]: match[1].lower() for match in matches if match}


def _listed(name: str, checksums: dict[str, str]) -> str | None:
    if name not in checksums:
        logger.warning("No checksum for %s in %s: it is used unchecked", name, CHECKSUMS)
    return checksums.get(name)


def _read_clans(path: Path) -> dict[str, str]:
    """Each family's clan, or "". The columns after those two hold names."""
    clans = {}
    for number, line in _lines(path):
        if not (match := _CLAN_LINE.fullmatch(line)):
            raise DataError(f"{path}, line {number}: expected a Pfam accession, a tab and its clan")
        clans[unversioned(match[1])] = match[2].removeprefix(r"\N")  # MySQL's null
    if not clans:
        raise DataError(f"{path}: lists no family")
    return clans


def _lines(path: Path) -> list[tuple[int, str]]:
    with open_text(path) as text:
        return [
            (n, line.strip(" \n")) for n, line in bounded_lines(text, str(path)) if line.strip()
        ]


def _download(address: str, path: Path, md5: str | None, progress: bool) -> Path:
    attempts = count(1)

    def attempt(url: str, output: str, store: object) -> None:
        if (number := next(attempts)) > 1:
            logger.warning("Downloading %s again (try %d of %d)", path.name, number, RETRIES + 1)
        title = f"Downloading {path.name}"
        with showing(title) if progress else nullcontext(lambda step: None) as advance:
            pooch.HTTPDownloader(
                progressbar=_Bar(advance),
                chunk_size=1 << 16,
                timeout=TIMEOUT_SECONDS,
                headers={"Accept-Encoding": "identity"},
                hooks={"response": _check_status},
            )(url, output, store)

    def silence(record: logging.LogRecord) -> bool:
        return False

    registry = {path.name: md5 and f"md5:{md5}"}
    store = pooch.Pooch(path.parent, address, registry, retry_if_failed=RETRIES)
    pooch.get_logger().addFilter(silence)  # It prints past the application's logging settings.
    try:
        return Path(store.fetch(path.name, downloader=attempt))
    except (OSError, ValueError) as error:
        # Pooch reports a wrong hash as a bare ValueError.
        mismatch = md5 and type(error) is ValueError
        reason = f"it does not match its checksum in {CHECKSUMS}" if mismatch else _reason(error)
        raise DataError(f"{address}{path.name}: cannot download: {reason}") from error
    finally:
        pooch.get_logger().removeFilter(silence)


def _check_status(response: Any, **options: object) -> None:
    """Pooch retries only the errors of requests, so a plain OSError makes a refusal final."""
    if not response.ok:
        response.close()
        if response.status_code < 500 and response.status_code not in _PASSING_FAULTS:
            raise OSError(f"the server answered {response.status_code} {response.reason}")


def _reason(error: BaseException) -> str:
    """The plain cause, from under the layers of the HTTP libraries."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, IncompleteRead):
            return "the connection was cut"
        if isinstance(cause, TimeoutError):
            return "the connection timed out"
        if isinstance(cause, OSError) and cause.strerror:
            return cause.strerror
        cause = cause.__cause__ or cause.__context__
    return " ".join(str(error).split())


@dataclass
class _Bar:
    """What pooch asks of a progress bar. It counts whole chunks, then the total again."""

    advance: Callable[[float], None]
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        if step := min(size, self.total - self.done):
            self.done += step
            self.advance(step / self.total)

    def reset(self) -> None:
        pass

    def close(self) -> None:
        pass
