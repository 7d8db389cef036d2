"""Protein FASTA files."""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO, TextIO

from profund.errors import DataError
from profund.files.streams import MAX_LINE, FilePath, as_text, input_name, open_binary, peek_lines
from profund.proteins import NUCLEOTIDE_ADVICE, Protein, looks_like_nucleotides

_COMMENT = (";", "#")
_INDENT = " \t\N{NO-BREAK SPACE}\N{BYTE ORDER MARK}"  # Joining files leaves marks in the middle.
_LINE_WIDTH = 60

# How much of an input decides whether it is DNA.
_SAMPLE_RESIDUES = 10_000
_SAMPLE_RECORDS = 1_000


def iter_fasta(path: FilePath) -> Iterator[Protein]:
    """One protein for every record, in order, including empty records and repeated ids."""
    with open_binary(path) as stream:
        yield from parse_fasta(stream, input_name(path))


def is_fasta(stream: io.BufferedReader) -> bool:
    """Whether an unread stream starts with a FASTA header, or with nothing at all."""
    lines = (line for line in peek_lines(stream) if not line.startswith(_COMMENT))
    return next(lines, ">").startswith(">")


def parse_fasta(stream: io.BufferedReader, name: str) -> Iterator[Protein]:
    """`iter_fasta` for an open stream, which messages call `name`."""
    with as_text(stream) as text:
        yield from refuse_nucleotides(_records(text, name), name)


def refuse_nucleotides(proteins: Iterable[Protein], name: str) -> Iterator[Protein]:
    """Pass proteins on, unless the first of them, taken together, are DNA or RNA."""
    rest = iter(proteins)
    sample, residues = [], 0
    for protein in rest:
        sample.append(protein)
        residues += len(protein.sequence)
        if residues >= _SAMPLE_RESIDUES or len(sample) >= _SAMPLE_RECORDS:
            break
    if looks_like_nucleotides("".join(protein.sequence for protein in sample)):
        raise DataError(f"{name}: holds nucleotides (DNA or RNA); {NUCLEOTIDE_ADVICE}")
    yield from sample
    yield from rest


def write_fasta(proteins: Iterable[Protein], stream: BinaryIO) -> None:
    for protein in proteins:
        header = " ".join(f">{protein.id} {protein.description}".split())
        starts = range(0, len(protein.sequence), _LINE_WIDTH)
        lines = [header, *(protein.sequence[start : start + _LINE_WIDTH] for start in starts), ""]
        stream.write("\n".join(lines).encode())


def _records(text: TextIO, name: str) -> Iterator[Protein]:
    header, header_number, size = "", 1, 0
    body: list[str] = []
    # An endless line arrives in pieces, the first of which is already over the limit.
    for number, raw in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
        line = raw.lstrip(_INDENT)
        if line.startswith(">"):
            if header:
                yield _protein(header, body, name, header_number)
            header, header_number, size, body = line, number, 0, []
        elif line.startswith(_COMMENT):
            pass
        elif header:
            body.append(line)
        elif line.strip():
            raise DataError(f"{name}, line {number}: not FASTA, which starts with a '>' line")
        size += len(raw)
        if size > MAX_LINE:
            _protein(header, body, name, header_number)  # It may name the cause: a chromosome.
            raise DataError(
                f"{name}, line {header_number}: record over the limit of {MAX_LINE:,} characters"
            )
    if not header:
        raise DataError(f"{name}: the file is empty")
    yield _protein(header, body, name, header_number)


def _protein(header: str, body: list[str], name: str, number: int) -> Protein:
    id, description, *_ = *header[1:].strip().split(maxsplit=1), "", ""
    try:
        return Protein.parse(id, "".join(body), description)
    except DataError as error:
        raise DataError(f"{name}, line {number}: {error}") from None
