"""Self-attention with rotary positions, in 16-bit integers.

ESM-2's heads are so narrow that general matrix kernels spend more on attention than the arithmetic
needs. Here each lane holds one query, so the softmax needs no work across lanes, and two int16
products are made in each int32 lane.
"""

import math
from typing import Any

import numpy as np

from profund.arrays import Floats, Ints
from profund.simd import (
    REGISTER_BYTES,
    convert,
    dot_pairs,
    kernel,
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
    left: Ints, at: int, row_step: int, step: int, right: Ints, start: int, stop: int
) -> tuple[Any, Any, Any, Any]:
    """ROWS rows of `left`, from flat index `at`, times the vectors `start:stop` of `right`."""
    a = b = c = d = splat(np.int32(0), LANES)
    for k in range(start, stop):
        column = load(right, k * LANES, LANES)
        a = a + dot_pairs(column, splat(left[np.uintp(at)], LANES))
        b = b + dot_pairs(column, splat(left[np.uintp(at + row_step)], LANES))
        c = c + dot_pairs(column, splat(left[np.uintp(at + 2 * row_step)], LANES))
        d = d + dot_pairs(column, splat(left[np.uintp(at + 3 * row_step)], LANES))
        at += step
    return convert(a), convert(b), convert(c), convert(d)


@kernel
def _weight(exponent: Any) -> Any:
    """2 ** (exponent + WEIGHT_BITS) as integers. Exponents are at most 0, in units of 2 ** -23."""
    fixed = convert(maximum(exponent, -30.0 * 2**23))
    f = convert(fixed & (2**23 - 1)) * 2.0**-23
    power = ((f * 0.0780245 + 0.2260672) * f + 0.6958335) * f + 0.9999252  # 2 ** f
    bits = reinterpret(power, np.int32) + (fixed & -(2**23)) + (WEIGHT_BITS << 23)
    return convert(reinterpret(bits, np.float32) + 0.5)


@kernel
def attend(projected: Floats, turns: Floats, heads: int) -> Floats:
    """Attention over one protein's (position, query | key | value) projections."""
    length, width = len(projected), projected.shape[1] // 3
    size = width // heads
    pairs, key_pairs = size // 2, (length + 1) // 2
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

    block = np.empty((pairs, LANES), np.int32)
    logits = np.empty((rows, LANES), np.float32)
    weights = np.empty((key_pairs, LANES), np.int32)
    sums, totals = np.empty((size, LANES), np.float32), np.empty(LANES, np.float32)
    attended = np.empty((rows, width), np.float32)
    for head in range(heads):
        unit = query_units[head] * key_units[head] / math.sqrt(size) / math.log(2) * 2**23
        head_keys, head_values = keys[head].ravel(), values[head].ravel()
        value_units = np.float32(1) / value_scales[head * size : (head + 1) * size]
        for first in range(0, length, LANES):
            for lane in range(LANES):
                for i in range(pairs):
                    block[i, lane] = queries[head, first + lane, i]

            top = splat(np.float32(-np.inf), LANES)
            for key in range(0, length, ROWS):
                a, b, c, d = _multiply(head_keys, key * pairs, pairs, 1, block, 0, pairs)
                store(logits, key * LANES, a)
                store(logits, (key + 1) * LANES, b)
                store(logits, (key + 2) * LANES, c)
                store(logits, (key + 3) * LANES, d)
                top = maximum(top, maximum(maximum(a, b), maximum(c, d)))
            logits[length : 2 * key_pairs] = -np.inf

            total = splat(np.int32(0), LANES)
            for i in range(key_pairs):
                even = _weight((load(logits, 2 * i * LANES, LANES) - top) * unit)
                odd = _weight((load(logits, (2 * i + 1) * LANES, LANES) - top) * unit)
                store(weights, i * LANES, even + (odd << 16))
                total = total + even + odd
            store(totals, 0, convert(total))

            sums[:] = 0
            for start in range(0, key_pairs, KEYS_PER_SUM // 2):
                stop = min(start + KEYS_PER_SUM // 2, key_pairs)
                for i in range(0, size, ROWS):
                    found = _multiply(head_values, start * size + i, 1, size, weights, start, stop)
                    for j in range(ROWS):
                        store(sums, (i + j) * LANES, load(sums, (i + j) * LANES, LANES) + found[j])

            for lane in range(LANES):
                share, target = np.float32(1) / totals[lane], attended[first + lane, head * size :]
                for i in range(size):
                    target[i] = sums[i, lane] * share * value_units[i]
    return attended[:length]
