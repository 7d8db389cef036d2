"""Self-attention with rotary positions, in 16-bit integers.

ESM-2's heads are so narrow that general matrix kernels spend more on attention than the arithmetic
needs. Here each lane holds one query, so the softmax needs no work across lanes, and two int16
products are made in each int32 lane.
"""

import math
from typing import Any

import numpy as np

from profund.arrays import Floats, Ints
from profund.jit import kernel
from profund.simd import (
    REGISTER_BYTES,
    convert,
    dot_pairs,
    load,
    maximum,
    reinterpret,
    splat,
    store,
)

LANES = REGISTER_BYTES // 2  # two registers of int32
ROWS = 4  # rows that `_multiply` works on together
# These keep a sum over KEYS_PER_SUM products of a weight and a value within int32.
WEIGHT_BITS, VALUE_LIMIT, KEYS_PER_SUM = 14, 1000, 128
_OCTAVE = 2**23  # the step in a float32's bits that doubles it
_BOW = 241 / 1024  # 2 ** (m - 1) / m is near 1 + _BOW * (m - 1) * (m - 2), and exact at 1


def projection_order(width: int, heads: int) -> Ints:
    """The query and key columns as `attend` reads them: first halves of heads, then second."""
    return np.arange(width).reshape(heads, 2, -1).transpose(1, 0, 2).ravel()


def rotations(positions: int, width: int, heads: int) -> Floats:
    """The cosine and sine for each position and each pair of columns."""
    head = width // heads
    angles = np.outer(np.arange(positions), 10000.0 ** -(np.arange(0, head, 2) / head))
    return np.tile(np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32), heads)


@kernel
def _pair(low: float, high: float) -> int:
    return np.int32((np.int32(np.rint(low)) & 0xFFFF) | (np.int32(np.rint(high)) << 16))  # type: ignore[return-value]


@kernel
def _rotate(
    projected: Floats, first: int, peaks: Floats, turns: Floats, heads: int, rows: int
) -> tuple[Ints, Floats]:
    """Queries or keys as (head, position, pair of int16), and each head's unit."""
    half = turns.shape[2]
    pairs = half // heads
    norms = np.hypot(peaks[first : first + half], peaks[first + half : first + 2 * half])
    limit = math.sqrt(2.0**31 / pairs) - 2
    units = np.array([norms[h * pairs : (h + 1) * pairs].max() / limit for h in range(heads)])
    scales = np.repeat(1 / units, pairs).astype(np.float32)
    line = np.empty(half, np.int32)
    rotated = np.empty((heads, rows, pairs), np.int32)
    for row in range(rows):
        if row < len(projected):  # padding repeats the last row
            x, y = projected[row, first:], projected[row, first + half :]
            cos, sin = turns[row, 0], turns[row, 1]
            for i in range(half):
                a, b = x[i] * scales[i], y[i] * scales[i]
                line[i] = _pair(a * cos[i] - b * sin[i], b * cos[i] + a * sin[i])
        for head in range(heads):
            source, target = line[head * pairs :], rotated[head, row]
            for i in range(pairs):
                target[i] = source[i]
    return rotated, units


@kernel
def _pair_values(projected: Floats, scales: Floats, heads: int) -> Ints:
    """Values as (head, pair of positions, column), two positions to each int32."""
    length, width = len(projected), len(scales)
    size = width // heads
    line = np.empty(width, np.int32)
    paired = np.empty((heads, (length + 1) // 2, size), np.int32)
    for row in range(0, length, 2):
        even, odd = projected[row, 2 * width :], projected[min(row + 1, length - 1), 2 * width :]
        for i in range(width):
            line[i] = _pair(even[i] * scales[i], odd[i] * scales[i])
        for head in range(heads):
            source, target = line[head * size :], paired[head, row // 2]
            for i in range(size):
                target[i] = source[i]
    return paired


@kernel
def _multiply(
    left: Ints, at: int, row_step: int, step: int, right: Ints, count: int
) -> tuple[Any, Any, Any, Any]:
    """ROWS rows of `left`, from flat index `at`, times `count` vectors of `right`."""
    a = b = c = d = splat(np.int32(0), LANES)
    for k in range(count):
        column = load(right, k * LANES, LANES)
        a = a + dot_pairs(column, splat(left[np.uintp(at)], LANES))
        b = b + dot_pairs(column, splat(left[np.uintp(at + row_step)], LANES))
        c = c + dot_pairs(column, splat(left[np.uintp(at + 2 * row_step)], LANES))
        d = d + dot_pairs(column, splat(left[np.uintp(at + 3 * row_step)], LANES))
        at += step
    return convert(a), convert(b), convert(c), convert(d)


@kernel
def _power(logits: Any, unit: float, offset: int) -> Any:
    """2 ** (logits * unit + offset), to 0.4%, for logits of at most 0.

    An exponent in fixed point, read as a float, is the power of 2 but for a factor that depends on
    its mantissa alone (Schraudolph 1999).
    """
    bits = convert(maximum(logits * (unit * _OCTAVE) + (127 + offset) * _OCTAVE, _OCTAVE * 99))
    mantissa = reinterpret(bits & (_OCTAVE - 1) | 127 * _OCTAVE, np.float32)
    factor = (mantissa * _BOW - 3 * _BOW) * mantissa + (1 + 2 * _BOW)
    return reinterpret(bits, np.float32) * factor


@kernel
def _weight(logits: Any, unit: float) -> Any:
    return convert(_power(logits, unit, WEIGHT_BITS) + 0.5)


@kernel
def _on_cache_lines(rows: int, dtype: Any) -> Any:
    spare = np.empty(rows * LANES + 16, dtype)
    return spare[-np.intp(spare.ctypes.data) % 64 // 4 :][: rows * LANES].reshape(rows, LANES)


@kernel
def attend(projected: Floats, turns: Floats, heads: int) -> Floats:
    """Attention over one protein's (position, query | key | value) projections."""
    length, width = len(projected), projected.shape[1] // 3
    size = width // heads
    pairs = size // 2
    rows = -(-length // LANES) * LANES

    peaks = np.full(3 * width, 1e-6, np.float32)
    for row in range(length):
        for i in range(3 * width):
            magnitude = abs(projected[row, i])
            peaks[i] = magnitude if magnitude > peaks[i] else peaks[i]
    queries, query_units = _rotate(projected, 0, peaks, turns, heads, rows)
    keys, key_units = _rotate(projected, width, peaks, turns, heads, rows)
    value_scales = np.float32(VALUE_LIMIT) / peaks[2 * width :]
    values = _pair_values(projected, value_scales, heads)

    block = _on_cache_lines(pairs, np.int32)
    logits, weights = (
        _on_cache_lines(KEYS_PER_SUM, np.float32),
        _on_cache_lines(KEYS_PER_SUM, np.int32),
    )
    sums = _on_cache_lines(size, np.float32)
    attended = np.empty((rows, width), np.float32)
    for head in range(heads):
        unit = query_units[head] * key_units[head] / math.sqrt(size) / math.log(2)
        head_keys, head_values = keys[head].ravel(), values[head].ravel()
        value_units = np.float32(1) / value_scales[head * size : (head + 1) * size]
        for first in range(0, length, LANES):
            source = queries[head, first:].ravel()
            for i in range(pairs):
                for lane in range(LANES):
                    block[i, lane] = source[np.uintp(lane * pairs + i)]

            # The keys come in parts that stay in the fastest cache, as in FlashAttention.
            top, total = splat(np.float32(-(2.0**31)), LANES), splat(np.float32(0), LANES)
            sums[:] = 0
            for start in range(0, length, KEYS_PER_SUM):
                count, earlier = min(KEYS_PER_SUM, length - start), top
                for key in range(0, count, ROWS):
                    found = _multiply(head_keys, (start + key) * pairs, pairs, 1, block, pairs)
                    for j in range(ROWS):
                        store(logits, (key + j) * LANES, found[j])
                        top = maximum(top, found[j])
                logits[count : count + count % 2] = -np.inf

                added = splat(np.int32(0), LANES)
                for key in range(0, count, 2):
                    even = _weight(load(logits, key * LANES, LANES) - top, unit)
                    odd = _weight(load(logits, (key + 1) * LANES, LANES) - top, unit)
                    store(weights, key // 2 * LANES, even + (odd << 16))
                    added = added + even + odd
                faded = _power(earlier - top, unit, 0)
                total = total * faded + convert(added)
                for i in range(0, size, ROWS):
                    at = start // 2 * size + i
                    found = _multiply(head_values, at, 1, size, weights, (count + 1) // 2)
                    for j in range(ROWS):
                        place = (i + j) * LANES
                        store(sums, place, load(sums, place, LANES) * faded + found[j])

            for i in range(size):
                store(sums, i * LANES, load(sums, i * LANES, LANES) * value_units[i] / total)
            for lane in range(LANES):
                target = attended[first + lane, head * size :]
                for i in range(size):
                    target[i] = sums[i, lane]
    return attended[:length]
