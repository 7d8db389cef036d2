"""Finding domains, and searching proteins against proteins."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from profund.errors import UsageError
from profund.features.batch import BATCH_RESIDUES, Batch, Step
from profund.features.domains import DomainSearch
from profund.features.toolbox import Toolbox
from profund.files.sources import ProteinSource, ProteinSpool, read_proteins
from profund.files.streams import FilePath
from profund.predictions import Domain
from profund.proteins import Protein
from profund.runtime import DEFAULT_RUNTIME, Runtime
from profund.search.scoring import bit_score
from profund.search.sequences import EXHAUSTIVE, Limits, align

SEARCH_EVALUE = 0.01

_ROWS_AT_ONCE = 10_000


class Alignment(NamedTuple):
    """BLAST's twelve columns. Positions are 1-based and inclusive."""

    query: str
    target: str
    percent_identity: float
    length: int
    mismatches: int
    gap_openings: int
    query_start: int
    query_end: int
    target_start: int
    target_end: int
    evalue: float
    bits: float


@dataclass(frozen=True)
class _Finder:
    search: DomainSearch
    overlaps: bool

    def __call__(self, batch: Batch) -> list[tuple[Protein, tuple[Domain, ...]]]:
        found = (self.search.placed(hits, overlaps=self.overlaps) for hits in batch[self.search])
        return list(zip(batch.proteins, found, strict=True))


def find_domains(
    proteins: ProteinSource,
    library: FilePath | None = None,
    *,
    evalue: float | None = None,
    overlaps: bool = False,
    exhaustive: bool = False,
    runtime: Runtime = DEFAULT_RUNTIME,
) -> Generator[tuple[Protein, tuple[Domain, ...]], None, None]:
    """Each protein with its domains, in memory that does not grow with the input.

    `evalue` applies where a family has no gathering cut-offs. Of hits that overlap within a clan
    only the best is kept, unless `overlaps` asks for all.
    """
    with ProteinSpool(proteins) as spool:
        search = Toolbox(library, exhaustive=exhaustive, threads=runtime.threads).domain_search()
        if evalue is not None:
            search = replace(search, cutoff=replace(search.cutoff, evalue=_checked(evalue)))
        # Each batch pays for setting up every profile, so a small library takes more at a time.
        size = BATCH_RESIDUES * min(max(round(50 / search.cost), 1), 4)
        step = Step([search], _Finder(search, overlaps))
        for found in runtime.run("finding domains", step, spool.batches(size), spool.residues):
            yield from found


def search_proteins(
    queries: ProteinSource,
    targets: ProteinSource | None = None,
    *,
    evalue: float = SEARCH_EVALUE,
    exhaustive: bool = False,
    runtime: Runtime = DEFAULT_RUNTIME,
) -> Iterator[Alignment]:
    """Each pair's best local alignment, by query and then by score.

    Without `targets`, the queries are searched against themselves.
    """
    sought = read_proteins(queries)
    same = targets is queries or (isinstance(queries, str) and str(targets) == queries)  # a pipe
    database = sought if targets is None or same else read_proteins(targets)
    sides = [[protein.sequence for protein in side] for side in (sought, database)]
    nats = EXHAUSTIVE if exhaustive else None
    limits = Limits(_checked(evalue), max(sum(map(len, sides[1])), 1), filter_nats=nats)
    with runtime.working("searching") as workers:
        found = align(sides[0], sides[1], limits, workers)
    found["score"] = bit_score(found["score"])
    for start in range(0, len(found), _ROWS_AT_ONCE):
        for row in found[start : start + _ROWS_AT_ONCE].tolist():
            query, target, bits, expected, length, identical, *rest = row
            ids = sought[query].id, database[target].id
            yield Alignment._make((*ids, 100 * identical / length, length, *rest, expected, bits))


def _checked(evalue: float) -> float:
    if not 0 < evalue < math.inf:
        raise UsageError(f"the E-value must be a positive number, not {evalue:g}")
    return evalue
