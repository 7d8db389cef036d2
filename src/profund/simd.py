"""Fixed-width vectors for Numba kernels.

All operations but `look_up` are generic LLVM, which lowers them to AVX-512, AVX2, SSE or NEON, and
spreads a vector that is wider than the CPU's over several registers. Loads and stores take a flat
index into a contiguous array, and check no bounds.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike

from profund.arrays import Array

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
if binding.get_process_triple().startswith(("aarch64", "arm64")):
    _FEATURES += ",+neon"  # which every such CPU has, but not every system lists
REGISTER_BYTES = 64 if "+avx512bw" in _FEATURES else 32 if "+avx2" in _FEATURES else 16

_BYTE_SHUFFLES = (
    ("+avx512bw", "x86.avx512.pshuf.b.512"),
    ("+avx2", "x86.avx2.pshuf.b"),
    ("+ssse3", "x86.ssse3.pshuf.b.128"),
    ("+neon", "aarch64.neon.tbl1.v16i8"),
)


def aligned(shape: tuple[int, ...], fill: int, dtype: DTypeLike) -> Array:
    """A filled array that starts on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    array = raw[-raw.ctypes.data % 64 :][:size].view(dtype).reshape(shape)
    array[...] = fill
    return array


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")

    @property
    def is_float(self) -> bool:
        return isinstance(self.dtype, types.Float)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _pick(builder: Any, left: Any, right: Any, lanes: range | list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(left, right, mask)


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    """`value` as a vector: itself if it is one, else a scalar in every lane."""
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    scalar = context.cast(builder, value, kind, vector.dtype)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return _pick(builder, first, empty, [0] * vector.lanes)


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), context.get_value_type(vector).as_pointer())


def _call(builder: Any, name: str, *operands: Any) -> Any:
    """An intrinsic of LLVM's, whose result has the type of its first operand."""
    kinds = [operand.type for operand in operands]
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(kinds[0], kinds), f"llvm.{name}"
    )
    return builder.call(function, operands)


def _llvm(name: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: _call(builder, f"{name}.v{a.type.count}{a.type.element}", a, b)


def _float_maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _lanewise(on_integers: Any, on_floats: Any = None) -> Any:
    """An operation on a vector and either another vector or a scalar."""

    @intrinsic
    def apply(_: Any, vector: Any, other: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            right = _spread(context, builder, args[1], signature.args[1], vector)
            return (on_floats if vector.is_float else on_integers)(builder, args[0], right)

        return vector(vector, other), emit

    return apply


def _define_operator(symbol: Any, on_integers: Any, on_floats: Any = None) -> None:
    apply = _lanewise(on_integers, on_floats)

    @overload(symbol, strict=False)
    def _(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if isinstance(left, Vector) else None


def _fusible(operation: Any) -> Any:
    """Lets a product and a sum become one instruction."""
    return partial(operation, flags=["contract"])


_define_operator(operator.add, ir.IRBuilder.add, _fusible(ir.IRBuilder.fadd))
_define_operator(operator.sub, ir.IRBuilder.sub, _fusible(ir.IRBuilder.fsub))
_define_operator(operator.mul, ir.IRBuilder.mul, _fusible(ir.IRBuilder.fmul))
_define_operator(operator.truediv, None, ir.IRBuilder.fdiv)
_define_operator(operator.lshift, ir.IRBuilder.shl)
_define_operator(operator.rshift, ir.IRBuilder.ashr)
_define_operator(operator.and_, ir.IRBuilder.and_)
_define_operator(operator.or_, ir.IRBuilder.or_)
maximum = _lanewise(_llvm("smax"), _float_maximum)
add_saturating = _lanewise(_llvm("sadd.sat"))


@intrinsic(prefer_literal=True)
def splat(_: Any, scalar: Any, lanes: Any) -> Any:
    """A vector with `scalar` in each of a constant number of lanes."""
    vector = Vector(types.unliteral(scalar), lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _spread(context, builder, args[0], signature.args[0], vector)

    return vector(scalar, lanes), emit


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, vector), align=1)

    return vector(array, index, lanes), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, vector), align=1)

    return (types.void(array, index, vector), emit) if array.dtype == vector.dtype else None


@intrinsic(prefer_literal=True)
def part(_: Any, vector: Any, start: Any, lanes: Any) -> Any:
    """A constant range of a vector's lanes."""
    taken = range(start.literal_value, start.literal_value + lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _pick(builder, args[0], args[0], taken)

    return Vector(vector.dtype, len(taken))(vector, start, lanes), emit


@intrinsic
def convert(_: Any, vector: Any) -> Any:
    """Turn int32 lanes into float32, or float32 into int32 (towards zero)."""
    result = Vector(types.int32 if vector.is_float else types.float32, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cast = builder.fptosi if vector.is_float else builder.sitofp
        return cast(args[0], context.get_value_type(result))

    return result(vector), emit


@intrinsic
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """The same bits, as lanes of another type."""
    element = dtype.instance_type
    result = Vector(element, vector.lanes * vector.dtype.bitwidth // element.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(result))

    return result(vector, dtype), emit


@intrinsic
def dot_pairs(_: Any, left: Any, right: Any) -> Any:
    """Read each int32 lane as two int16, multiply them with the other's two, and add."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count = 2 * left.lanes
        narrow, wide = (ir.VectorType(ir.IntType(bits), count) for bits in (16, 32))
        products = builder.mul(*(builder.sext(builder.bitcast(x, narrow), wide) for x in args))
        return builder.add(
            *(_pick(builder, products, products, range(i, count, 2)) for i in (0, 1))
        )

    return left(left, right), emit


@intrinsic
def shift_in(_: Any, vector: Any, entering: Any) -> Any:
    """Move the lanes up to make room for `entering`, a narrower vector, at the bottom."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        room, lanes = entering.lanes, vector.lanes
        widened = _pick(builder, args[1], args[1], [i % room for i in range(lanes)])
        return _pick(builder, widened, args[0], [*range(room), *range(lanes, 2 * lanes - room)])

    return vector(vector, entering), emit


@intrinsic(prefer_literal=True)
def fold_maximum(_: Any, vector: Any, lanes: Any) -> Any:
    """Halve an integer vector, keeping the greater of each two lanes, down to `lanes` lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        folded = args[0]
        while (count := folded.type.count) > lanes.literal_value:
            halves = (range(count // 2), range(count // 2, count))
            folded = _llvm("smax")(builder, *(_pick(builder, folded, folded, h) for h in halves))
        return folded

    return Vector(vector.dtype, lanes.literal_value)(vector, lanes), emit


@intrinsic
def look_up(_: Any, table: Any, indices: Any) -> Any:
    """For each byte of a register, that entry of a table of 16 bytes, or 0 from 128 up."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        repeated = _pick(builder, args[0], args[0], [i % 16 for i in range(indices.lanes)])
        if name := next((call for has, call in _BYTE_SHUFFLES if has in _FEATURES), None):
            return _call(builder, name, repeated, args[1])
        result = ir.Constant(repeated.type, None)
        for lane in map(ir.IntType(32), range(indices.lanes)):
            index = builder.extract_element(args[1], lane)
            entry = builder.extract_element(repeated, builder.and_(index, index.type(15)))
            inside = builder.icmp_signed(">=", index, index.type(0))
            result = builder.insert_element(
                result, builder.select(inside, entry, entry.type(0)), lane
            )
        return result

    return Vector(table.dtype, indices.lanes)(table, indices), emit


@intrinsic
def greater_lanes(_: Any, left: Any, right: Any) -> Any:
    """A bit for each lane, set where `left` is greater."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        other = _spread(context, builder, args[1], signature.args[1], left)
        bits = builder.bitcast(builder.icmp_signed(">", args[0], other), ir.IntType(left.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(left, right), emit


@intrinsic
def interleave(_: Any, left: Any, right: Any) -> Any:
    """A vector twice as wide, with the lanes of each in turn."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _pick(
            builder, args[0], args[1], [i // 2 + i % 2 * left.lanes for i in range(2 * left.lanes)]
        )

    return Vector(left.dtype, 2 * left.lanes)(left, right), emit


@intrinsic
def fading_maximum(_: Any, vector: Any, fade: Any) -> Any:
    """The running maximum up lanes that are not negative, less `fade` for each lane moved."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result, lanes = args[0], vector.lanes
        loss = _spread(context, builder, args[1], signature.args[1], vector)
        for step in (1 << power for power in range(lanes.bit_length() - 1)):
            zeros = ir.Constant(result.type, None)
            moved = _pick(builder, zeros, result, range(lanes - step, 2 * lanes - step))
            result = _llvm("smax")(builder, result, builder.sub(moved, loss))
            loss = _llvm("sadd.sat")(builder, loss, loss)
        return result

    return vector(vector, fade), emit
