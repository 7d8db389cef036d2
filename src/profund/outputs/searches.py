"""Domains as a table or as GFF3, and alignments as BLAST's table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from profund.files.streams import FilePath, atomic_output, format_suffix
from profund.files.tables import Cell, write_table
from profund.predictions import Domain
from profund.proteins import Protein

Found = Iterable[tuple[Protein, Sequence[Domain]]]

_DOMAIN_COLUMNS = {
    "id": str,
    "family": str,
    "name": str,
    "start": int,
    "end": int,
    "score": float,
    "evalue": float,
}
_BLAST_COUNTS = ("length", "mismatch", "gapopen", "qstart", "qend", "sstart", "send")
_BLAST_COLUMNS = {
    "qseqid": str,
    "sseqid": str,
    "pident": float,
    **dict.fromkeys(_BLAST_COUNTS, int),
    "evalue": float,
    "bitscore": float,
}
_TABLE_SUFFIXES = (".csv", ".xlsx", ".parquet")
# GFF3 says which characters to escape in each column, and forbids escaping any other.
_RESERVED_IN_SEQID = re.compile(r"[^a-zA-Z0-9.:^*$@!+_?|-]")
_RESERVED_IN_ATTRIBUTE = re.compile(r"[\x00-\x1f\x7f%;=&,]")


def write_domains(found: Found, path: FilePath | None = None, *, gff: bool = False) -> None:
    """Write a table, or GFF3 if `gff` is set or the suffix is `.gff` or `.gff3`."""
    found = _started(found)
    if not gff and format_suffix(path) not in (".gff", ".gff3"):
        write_table(path, _DOMAIN_COLUMNS, _domain_rows(found))
        return
    with atomic_output(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in _gff_lines(found))


def write_alignments(alignments: Iterable[Sequence[Any]], path: FilePath | None = None) -> None:
    """Write BLAST's twelve columns. As there, plain text has no header."""
    rows = (
        (*row[:2], round(row[2], 3), *row[3:10], _three_digits(row[10]), round(row[11], 1))
        for row in alignments
    )
    write_table(path, _BLAST_COLUMNS, rows, header=format_suffix(path) in _TABLE_SUFFIXES)


def _started(found: Found) -> Found:
    """So that bad input fails before a header is written."""
    rest = iter(found)
    return chain(list(islice(rest, 1)), rest)


def _domain_rows(found: Found) -> Iterator[list[Cell]]:
    for protein, domains in found:
        for domain in domains:
            numbers = round(domain.score or 0, 1), _three_digits(domain.evalue or 0)
            yield [protein.id, domain.family, domain.name, domain.start, domain.end, *numbers]


def _gff_lines(found: Found) -> Iterator[str]:
    yield "##gff-version 3"
    for number, (id, family, name, start, end, score, evalue) in enumerate(_domain_rows(found), 1):
        seqid = _escaped(id, _RESERVED_IN_SEQID)
        attributes = {"ID": f"domain{number}", "Name": name, "family": family, "evalue": evalue}
        text = ";".join(f"{k}={_escaped(v, _RESERVED_IN_ATTRIBUTE)}" for k, v in attributes.items())
        yield f"{seqid}\tprofund\tprotein_match\t{start}\t{end}\t{score}\t.\t.\t{text}"


def _escaped(value: Cell, reserved: re.Pattern[str]) -> str:
    return reserved.sub(lambda found: "".join(f"%{b:02X}" for b in found[0].encode()), str(value))


def _three_digits(evalue: float) -> float:
    return float(f"{evalue:.2e}")
