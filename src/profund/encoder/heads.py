"""Small networks on the default encoder's states: topology, and whether a sequence is shuffled.

`scripts/build_heads.py` trains them.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import softmax

from profund.arrays import Floats, Ints
from profund.files.archive import Format
from profund.folders import BUNDLED


class Place(IntEnum):
    """Where a residue lies."""

    HELIX, STRAND, SIGNAL, INSIDE, OUTSIDE = range(5)


SEGMENT_NAMES = ("membrane helix", "membrane strand", "signal peptide")

_SHORTEST = (9, 4, 8)
_SURE_HELIX = 0.8
_FEWEST_STRANDS = 4
_LATEST_SIGNAL = 30


@dataclass(frozen=True)
class Convolution:
    weights: Floats
    """(outputs, inputs, taps), as torch has them."""
    bias: Floats
    dilation: int

    def __call__(self, signal: Floats) -> Floats:
        reach = self.dilation * (self.weights.shape[2] // 2)
        padded = np.pad(signal, ((reach, reach), (0, 0)))
        taps = sliding_window_view(padded, 2 * reach + 1, axis=0)[:, :, :: self.dilation]
        return np.tensordot(taps, self.weights, ((1, 2), (1, 2))) + self.bias


@dataclass(frozen=True)
class Heads:
    encoder: str
    """The checksum of the encoder whose states they read."""
    checksum: str
    topology: tuple[Convolution, ...]
    """The first reads the states, the last gives logits, and those between are residual."""
    shuffle_weights: Floats
    shuffle_bias: float

    def places(self, states: Floats) -> Floats:
        """(residues, Place) probabilities, from (layers, residues, width) states."""
        first, *middle, last = self.topology
        hidden = np.maximum(first(np.hstack(list(states))), 0)
        for layer in middle:
            hidden += np.maximum(layer(hidden), 0)
        return softmax(last(hidden), axis=1)

    def shuffled(self, states: Floats) -> float:
        """The log-odds that the residues are in random order."""
        return float(moments(states) @ self.shuffle_weights + self.shuffle_bias)


HEADS_FORMAT = Format("heads", 1, [Heads, Convolution])
HEADS_PATH = BUNDLED / "default.heads"


@cache
def bundled_heads() -> Heads:
    return HEADS_FORMAT.read(HEADS_PATH)


def moments(states: Floats) -> Floats:
    return np.concatenate([states.mean(axis=1), states.std(axis=1)], axis=None)


def segments(places: Floats) -> Ints:
    """A row of Place, start and end (1-based, inclusive) for each helix, strand or signal."""
    sides = places[:, Place.INSIDE :].sum(axis=1)
    best = np.column_stack([places[:, : Place.INSIDE], sides]).argmax(axis=1)
    edges = np.flatnonzero(np.diff(best, prepend=-1, append=-1))
    runs = [
        (place, start + 1, end)
        for place, start, end in zip(best[edges[:-1]], edges[:-1], edges[1:], strict=True)
        if place < Place.INSIDE
        and end - start >= _SHORTEST[place]
        and (place != Place.SIGNAL or start < _LATEST_SIGNAL)
        and (place != Place.HELIX or places[start:end, place].max() >= _SURE_HELIX)
    ]
    found = np.array(runs, np.int32).reshape(-1, 3)
    strands = found[:, 0] == Place.STRAND
    return found if strands.sum() >= _FEWEST_STRANDS else found[~strands]
