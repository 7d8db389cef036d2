"""What the library `builtin` covers: `python benchmarks/library.py DATA PFAM`."""

import random
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from common import MMSEQS_EXAMPLES, percent, table

import profund
from profund.predictions import Domain

SAMPLE = 2000


def domains(proteins: Sequence[object], library: Path | None = None) -> list[tuple[Domain, ...]]:
    return [found for _, found in profund.find_domains(proteins, library)]


def coverage(found: Sequence[Sequence[Domain]]) -> str:
    return percent(np.mean([bool(domains) for domains in found]))


def main(data: Path, pfam: Path) -> None:
    rng = random.Random(0)
    yeast = profund.read_proteins(data / "function" / "yeast" / "proteins.faa.gz")
    shuffled = ["".join(rng.sample(p.sequence, len(p.sequence))) for p in yeast]
    examples = profund.read_proteins(MMSEQS_EXAMPLES / "DB.fasta.gz")
    unreviewed = rng.sample([p for p in examples if p.id.startswith("tr|")], SAMPLE)
    ours = domains(yeast)
    closest = []
    for own, theirs in zip(ours, domains(yeast, pfam), strict=True):
        for a in theirs:
            shared = [min(a.end, b.end) - max(a.start, b.start) + 1 for b in own]
            if max(shared, default=0) > 0:
                b = own[int(np.argmax(shared))]
                union = max(a.end, b.end) - min(a.start, b.start) + 1
                offset = (abs(a.start - b.start) + abs(a.end - b.end)) / 2
                closest.append((max(shared) / (a.end - a.start + 1), max(shared) / union, offset))
            else:
                closest.append((0, 0, np.inf))
    covered, jaccard, offsets = np.array(closest).T
    library = next(profund.list_libraries()).library
    names = library.families.names
    rows = {
        "families": f"{len(names):,}",
        "named after Pfam or CATH": f"{sum(name.startswith('like ') for name in names):,}",
        "median length": f"{np.median(library.profiles.lengths):.0f} columns",
        "yeast proteins with a domain": coverage(ours),
        "domains in each of those": f"{np.mean([len(found) for found in ours if found]):.1f}",
        "the same proteins shuffled": coverage(domains(shuffled)),
        f"{SAMPLE:,} `tr` proteins of `mmseqs2-examples`": coverage(domains(unreviewed)),
        f"Pfam's {len(covered):,} hits on yeast: overlapped": percent(np.mean(covered > 0)),
        "overlapped by half or more": percent(np.mean(covered >= 0.5)),
        "median shared part of the two spans": percent(np.median(jaccard[covered > 0])),
        "median distance between borders": f"{np.median(offsets[covered > 0]):.0f} residues",
    }
    table("builtin", ["figure", "value"], rows.items())


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
