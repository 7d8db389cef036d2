"""From the encoder's state at each residue to a fixed number of figures for the protein."""

import re
from collections.abc import Sequence

import numpy as np

from profund.arrays import Floats, Ints
from profund.encoder.heads import Place

VIEWS = ("mean", "maximum", "spread", "start", "end", "first helix")
"""`mean` is the usual embedding: the last layer's mean over the residues."""

TRAITS = (
    "length",
    "shuffled",
    "signal peptide",
    "any helix",
    "two helices",
    "helices",
    "strands",
    "before helices",
    "after helices",
    "start outside",
    "end outside",
    "outside",
)
LENGTH, SHUFFLED = range(2)

_START, _END, _FLANK = 40, 30, 10
# Lipids attach at single residues, which pooling blurs.
_LIPID_SITES = [
    re.compile(pattern)
    for pattern in (
        "^M?G",  # myristoyl
        "^..{0,4}C",  # palmitoyl
        "^.{8,36}[LVIFM][ASTVIG][GAS]C",  # a bacterial lipobox
        "C...$|C.?C.?$|CC..$",  # prenyl
    )
]


def pool(states: Floats, segments: Ints) -> Floats:
    """(VIEWS, width), from `Embedder.states`."""
    middle, late, last = states
    helices = _of(segments, Place.HELIX)
    start, end = helices[0] if len(helices) else (1, 20)
    around = middle[max(start - 1 - _FLANK, 0) : end + _FLANK]
    means = [part.mean(axis=0) for part in (last, late[:_START], late[-_END:], around)]
    return np.stack([means[0], late.max(axis=0), late.std(axis=0), *means[1:]])


def traits(length: int, shuffled: float | None, places: Floats | None, segments: Ints) -> Floats:
    """TRAITS. Without the heads, all but the length are 0."""
    if places is None:
        return np.array([np.log(length)] + [0] * (len(TRAITS) - 1))
    helices, signals = _of(segments, Place.HELIX), _of(segments, Place.SIGNAL)
    before, after = (helices[0, 0], length + 1 - helices[-1, 1]) if len(helices) else (length,) * 2
    outside = places[:, Place.OUTSIDE]
    mature = min(signals[0, 1] if len(signals) else 0, length - 1)
    return np.array(
        [
            np.log(length),
            shuffled,
            places[:_START, Place.SIGNAL].max(),
            places[:, Place.HELIX].max(),
            len(helices) > 1,
            np.log1p(places[:, Place.HELIX].sum() / 20),
            np.log1p(len(_of(segments, Place.STRAND))),
            np.log(before + 20),
            np.log(after + 5),
            outside[mature : mature + 5].mean(),
            outside[-5:].mean(),
            outside.mean(),
        ]
    )


def lipid_sites(sequences: Sequence[str]) -> Floats:
    """More traits, which need no encoder."""
    found = [[bool(site.search(sequence)) for site in _LIPID_SITES] for sequence in sequences]
    return np.array(found, np.float32).reshape(-1, len(_LIPID_SITES))


def _of(segments: Ints, place: Place) -> Ints:
    return segments[segments[:, 0] == place, 1:]
