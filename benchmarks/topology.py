"""Membrane segments on TMbed's data, by its own five folds: `python benchmarks/topology.py DATA`.

Needs torch, since it trains the head afresh for each fold.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))

from build_heads import Annotated, read_tmbed, states, train_topology

from profund.arrays import Ints
from profund.encoder.heads import Heads, Place, segments

TOLERANCE = 5
"""TMbed counts a segment as found if both ends are this close and half of it overlaps."""


def runs(places: Ints, place: Place) -> Ints:
    edges = np.flatnonzero(np.diff(places == place, prepend=False, append=False))
    return edges.reshape(-1, 2) + np.array([1, 0])


def matched(true: Ints, found: Ints) -> int:
    close = np.abs(true[:, None] - found).max(axis=2) <= TOLERANCE
    overlap = np.minimum(true[:, None, 1], found[:, 1]) - np.maximum(true[:, None, 0], found[:, 0])
    longer = np.maximum(np.diff(true), np.diff(found).T) + 1
    return int((close & (2 * (overlap + 1) >= longer)).any(axis=1).sum())


def tally(proteins: Sequence[Annotated], folds: Sequence[int] = range(5)) -> Counter[str]:
    counts: Counter[str] = Counter()
    for fold in folds:
        topology = train_topology([protein for protein in proteins if protein.fold != fold])
        heads = Heads("", "", topology, np.zeros(0), 0)
        for protein in (protein for protein in proteins if protein.fold == fold):
            found = segments(heads.places(states(protein.sequence)))
            helices = found[found[:, 0] == Place.HELIX, 1:]
            counts[f"{protein.label} proteins"] += 1
            counts[f"{protein.label} proteins with a helix found"] += len(helices) > 0
            counts[f"{protein.label} proteins with strands found"] += Place.STRAND in found[:, 0]
            signal = "with" if Place.SIGNAL in protein.places else "without"
            counts[f"proteins {signal} a signal peptide"] += 1
            counts[f"proteins {signal} a signal peptide, one found"] += Place.SIGNAL in found[:, 0]
            if protein.label == "alpha_tm":
                true = runs(protein.places, Place.HELIX)
                counts.update({"helices": len(true), "helices predicted": len(helices)})
                counts["helices placed right"] += matched(true, helices)
    return counts


if __name__ == "__main__":
    for name, count in sorted(tally(read_tmbed(Path(sys.argv[1]))).items()):
        print(f"{count}\t{name}")
