"""The hits of a whole file, in whichever format its content shows."""

import io
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from profund.files.hits import blast, hmmer, interproscan, plain
from profund.files.hits.hit import Found, Hit, Lines
from profund.files.ids import IdIndex
from profund.files.streams import (
    FilePath,
    as_text,
    bounded_lines,
    input_name,
    open_binary,
    peek_lines,
)


@dataclass(frozen=True)
class HitTable:
    """Every hit in a file, however weak, by protein id as the file spells it."""

    format: str
    """`interproscan`, `hmmscan`, `hmmsearch`, `blast` or `table`."""
    hits: Mapping[str, tuple[Hit, ...]]

    def of(self, protein_id: str) -> tuple[Hit, ...]:
        """The hits of a protein, with `P12345` and `sp|P12345|NAME` taken for the same."""
        id = self._index.find(protein_id)
        return () if id is None else self.hits[id]

    @cached_property
    def _index(self) -> IdIndex:
        return IdIndex(self.hits)


def read_hits(path: FilePath) -> HitTable:
    """Read InterProScan TSV, a HMMER domain table, BLAST tabular or a plain table."""
    name = input_name(path)
    with open_binary(path) as stream:
        format, found = _parse(stream, name)
        hits = defaultdict(list)
        for protein, hit in found:
            hits[protein].append(hit)
    return HitTable(format, {protein: tuple(found) for protein, found in hits.items()})


def _parse(stream: io.BufferedReader, name: str) -> tuple[str, Found]:
    head = peek_lines(stream)
    if any(map(interproscan.recognises, head)):
        return "interproscan", interproscan.read(_lines(stream, name), name)
    if any(map(hmmer.recognises, head)):
        return hmmer.read(_lines(stream, name), name)
    if any(map(blast.recognises, head)):
        return "blast", blast.read(_lines(stream, name), name)
    return "table", plain.read(stream, name)


def _lines(stream: io.BufferedReader, name: str) -> Lines:
    with as_text(stream) as text:
        for number, line in bounded_lines(text, name):
            if line := line.strip():
                yield number, line
