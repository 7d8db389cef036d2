"""Libraries from files: HMMER profiles, Stockholm alignments, segments, or profund's own."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from pyhmmer.easel import MSAFile
from pyhmmer.plan7 import Background, Builder, HMMFile

from profund.arrays import Ints
from profund.errors import DataError
from profund.files.archive import MAX_BYTES, Format
from profund.files.fasta import iter_fasta
from profund.files.hits.hit import unversioned
from profund.files.streams import MAX_LINE, FilePath, as_text, open_binary, peek_lines
from profund.library.base import Families, Library, ProfileLibrary, SegmentLibrary
from profund.search.profiles import AMINO, Profiles
from profund.workers import Workers

LIBRARY_FORMAT = Format("library", 1, [Families, Profiles, ProfileLibrary, SegmentLibrary])

_ZIP_MAGIC, _BINARY_HMM_MAGIC = b"PK\x03\x04", b"\xed\xed\xe8"
_TAIL_BYTES = 4096


def read_library(path: FilePath, workers: Workers) -> Library:
    with open_binary(path) as stream:
        head, first_line = stream.peek()[:4], "".join(peek_lines(stream)[:1])
        if head == _ZIP_MAGIC:
            return LIBRARY_FORMAT.read(path, Library)
        binary = head.endswith(_BINARY_HMM_MAGIC)
        if not (binary or first_line.startswith(("HMMER", "# STOCKHOLM", ">"))):
            raise DataError(
                f"{path}: expected HMMER profiles, Stockholm alignments or a FASTA of segments"
            )
        # HMMER's parsers take a plain file.
        with tempfile.TemporaryDirectory() as folder:
            plain = Path(folder, "library")
            checksum = _copy(stream if binary else as_text(stream), plain, path)
            try:
                if first_line.startswith(">"):
                    return _read_segments(plain, checksum)
                if not binary:
                    _check_whole(plain)
                is_alignment = first_line.startswith("# STOCKHOLM")
                return _from_hmms(
                    _build(plain, workers) if is_alignment else _parse(plain), checksum
                )
            except (ValueError, EOFError, RuntimeError) as error:
                reason = " ".join(str(error).removeprefix(f"{plain}").lstrip(":, ").split())
                raise DataError(f"{path}: cannot read the library: {reason}") from error


def _from_hmms(hmms: Iterable[Any], checksum: str) -> ProfileLibrary:
    accessions, names = [], []

    def noting_names() -> Iterator[Any]:
        for hmm in hmms:
            if not hmm.alphabet.is_amino() or hmm.evalue_parameters.f_lambda is None:
                raise ValueError(f"{hmm.name} is not a calibrated protein profile")
            accessions.append(unversioned(hmm.accession or hmm.name))
            names.append(hmm.name)
            yield hmm

    profiles = Profiles.of(noting_names())
    if not names:
        raise ValueError("it holds no profile")
    return ProfileLibrary(checksum, *_group(accessions, names), profiles)


def _copy(stream: IO[Any], target: Path, name: FilePath) -> str:
    """Returns the content's checksum, which compression and line ends do not change."""
    digest = hashlib.sha256()
    with target.open("wb") as file:
        while chunk := stream.read(MAX_LINE):
            if isinstance(chunk, str) and len(chunk) == MAX_LINE and "\n" not in chunk:
                raise DataError(f"{name}: a line is over the limit of {MAX_LINE:,} characters")
            data = chunk.encode() if isinstance(chunk, str) else chunk
            digest.update(data)
            file.write(data)
            if file.tell() > MAX_BYTES:
                raise DataError(f"{name}: larger than the limit of {MAX_BYTES >> 30} GB")
    return digest.hexdigest()


def _check_whole(path: Path) -> None:
    """HMMER takes a file that stops within a profile's header for one that ends before it."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        lines = [line for line in file if line.strip() and not line.startswith(b"# ")]
    if lines and lines[-1].strip() != b"//":
        raise ValueError("it is cut short, with no // at the end")


def _parse(path: Path) -> Iterator[Any]:
    with HMMFile(path) as file:
        yield from file


def _build(path: Path, workers: Workers) -> Iterator[Any]:
    """Profiles as hmmbuild makes them, with each alignment's accession and gathering cut-offs."""
    with MSAFile(path, "stockholm", digital=True, alphabet=AMINO) as file:
        alignments: list[Any] = list(file)
    for number, alignment in enumerate(alignments, 1):
        alignment.name = alignment.name or f"alignment{number}"
    return workers.map(lambda msa: Builder(AMINO).build_msa(msa, Background(AMINO))[0], alignments)


def _read_segments(path: Path, checksum: str) -> SegmentLibrary:
    segments, accessions, names = [], [], []
    for segment in iter_fasta(path):
        if not segment.description:
            raise ValueError(f"segment {segment.id} has no family; headers read '>id family'")
        family, _, name = " ".join(segment.description.split()).partition(" ")
        segments.append(segment.sequence)
        accessions.append(unversioned(family))
        names.append(name or accessions[-1])
    return SegmentLibrary(checksum, *_group(accessions, names), tuple(segments))


def _group(accessions: list[str], names: list[str]) -> tuple[Families, Ints]:
    """The distinct families, and each entry's."""
    distinct, first, memberships = np.unique(accessions, return_index=True, return_inverse=True)
    chosen = tuple(names[row] for row in first)
    return Families(tuple(distinct.tolist()), chosen, ("",) * len(chosen)), memberships
