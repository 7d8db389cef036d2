"""The filter: the best ungapped local score of every sequence against a block of profiles.

Each profile takes one byte lane, so a block should hold profiles of similar length. A tile of
columns stays in registers while the sequence streams past it. Scores are offset by -128, so that
the saturating add also applies the floor of local alignment.
"""

from collections.abc import Sequence

import numpy as np

from profund.arrays import Ints
from profund.jit import kernel
from profund.residues import SYMBOLS, Packed
from profund.simd import (
    REGISTER_BYTES,
    add_saturating,
    aligned,
    fold_maximum,
    load,
    maximum,
    part,
    shift_in,
    splat,
    store,
)

BLOCK = REGISTER_BYTES
"""The most profiles that are scored at once."""
CEILING = 255
"""Scores saturate here."""

_TILE = 16 if REGISTER_BYTES == 64 else 8  # half of the CPU's registers
_CELLS = _TILE * BLOCK
_LAST_COLUMN = _CELLS - BLOCK
_FLOOR = -128


def blocks(lengths: Ints) -> list[Ints]:
    """Profile numbers in blocks of similar length, longest first."""
    order = np.argsort(-lengths, kind="stable")
    return [order[start : start + BLOCK] for start in range(0, len(order), BLOCK)]


def gapless_scores(profiles: Sequence[Ints], sequences: Packed) -> Ints:
    """Scores as (sequence, profile), for up to BLOCK int8 profiles of (columns, SYMBOLS)."""
    tile_count = -(-max(map(len, profiles)) // _TILE)
    tiles = aligned((tile_count, SYMBOLS, _TILE, BLOCK), _FLOOR, np.int8)
    for lane, profile in enumerate(profiles):
        _fill_lane(tiles, lane, profile)
    longest = int(np.diff(sequences.starts).max(initial=0))
    best = _scan(tiles, *sequences, aligned((longest + 1, BLOCK), _FLOOR, np.int8))
    return best[:, : len(profiles)].view(np.uint8) ^ np.uint8(128)


@kernel
def _fill_lane(tiles: Ints, lane: int, profile: Ints) -> None:
    for column in range(len(profile)):
        for symbol in range(SYMBOLS):
            tiles[column // _TILE, symbol, column % _TILE, lane] = profile[column, symbol]


@kernel
def _scan(tiles: Ints, codes: Ints, starts: Ints, edge: Ints) -> Ints:
    """`edge` carries each row's last column from one tile to the next."""
    best = np.empty((len(starts) - 1, BLOCK), np.int8)
    for sequence in range(len(best)):
        residues = codes[starts[sequence] : starts[sequence + 1]]
        edge[: len(residues)] = _FLOOR
        top = splat(np.int8(_FLOOR), BLOCK)
        for index in range(len(tiles)):
            tile = tiles[index]
            cells = splat(np.int8(_FLOOR), _CELLS)
            for row in range(len(residues)):
                entering = load(edge, row * BLOCK, BLOCK)
                store(edge, row * BLOCK, part(cells, _LAST_COLUMN, BLOCK))
                scores = load(tile, residues[row] * _CELLS, _CELLS)
                cells = add_saturating(shift_in(cells, entering), scores)
                top = maximum(top, fold_maximum(cells, BLOCK))
        store(best, sequence * BLOCK, top)
    return best
