import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import probe
import pytest
from numba import njit

import profund
from profund import simd
from profund.simd import load, splat, store

LANES = simd.REGISTER_BYTES
HASWELL = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2"}
PLAIN = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}


def test_byte_operations_match_numpy(rng):
    @njit
    def apply(left, right, out):
        a, b = load(left, 0, 64), load(right, 1, 64)
        store(out, 0, simd.add_saturating(a, b))
        store(out, 64, simd.maximum(a, b))
        store(out, 128, simd.shift_in(a, simd.part(b, 5, 3)))
        store(out, 192, simd.fold_maximum(a, 8))
        return simd.greater_lanes(a, b), simd.greater_lanes(a, 127)

    a, b = rng.integers(-128, 128, 64, np.int8), rng.integers(-128, 128, 65, np.int8)
    out = np.zeros((4, 64), np.int8)
    greater = apply(a, b, out)
    b = b[1:]
    assert greater == (sum(1 << lane for lane in np.flatnonzero(a > b).tolist()), 0)
    np.testing.assert_array_equal(out[0], np.clip(a.astype(int) + b, -128, 127))
    np.testing.assert_array_equal(out[1], np.maximum(a, b))
    np.testing.assert_array_equal(out[2], np.r_[b[5:8], a[:-3]])
    np.testing.assert_array_equal(out[3], np.r_[a.reshape(8, 8).max(axis=0), [0] * 56])


def test_shuffles_match_numpy(rng):
    @njit
    def apply(table, indices, words, out):
        found = simd.look_up(load(table, 0, 16), load(indices, 0, LANES))
        store(out, 0, simd.interleave(found, splat(np.int8(7), LANES)))
        store(words, 0, simd.fading_maximum(load(words, 0, 16), 5000))

    table, indices = rng.integers(-9, 9, 16, np.int8), rng.choice([*range(16), 128], LANES)
    words, out = rng.integers(0, 2**15, 16, np.int16), np.zeros((LANES, 2), np.int8)
    faded = [max(int(words[j]) - 5000 * (i - j) for j in range(i + 1)) for i in range(16)]
    apply(table, indices.astype(np.uint8), words, out)
    assert out.tolist() == [[table[i] if i < 16 else 0, 7] for i in indices]
    assert words.tolist() == faded


def test_word_and_float_operations_match_numpy(rng):
    @njit
    def apply(words, floats, out):
        a, b, x = load(words, 0, 16), load(words, 16, 16), load(floats, 0, 16)
        store(out, 0, simd.dot_pairs(a, b))
        store(out, 16, ((a >> 20) << 2) & 0xFF0)
        store(out, 32, simd.convert(simd.maximum(x * 2.0 - splat(np.float32(1), 16), -50.0)))
        store(out, 48, simd.reinterpret(x, np.int32))

    pairs = rng.integers(-30_000, 30_000, (2, 16, 2), np.int16)
    words, floats = pairs.view(np.int32).ravel(), rng.normal(0, 50, 16).astype(np.float32)
    out = np.zeros((4, 16), np.int32)
    apply(words, floats, out)
    np.testing.assert_array_equal(out[0], pairs.astype(int).prod(axis=0).sum(axis=1))
    np.testing.assert_array_equal(out[1], ((words[:16] >> 20) << 2) & 0xFF0)
    np.testing.assert_array_equal(out[2], np.trunc(np.maximum(floats * 2 - 1, -50)))
    np.testing.assert_array_equal(out[3], floats.view(np.int32))


@pytest.mark.parametrize("shape", [(1,), (3, 7), (5, 21, 64)])
def test_aligned_arrays_start_on_a_cache_line(shape):
    array = simd.aligned(shape, -3, np.int16)
    assert array.ctypes.data % 64 == 0
    np.testing.assert_array_equal(array, np.full(shape, -3, np.int16), strict=True)


@pytest.fixture
def run_read_only(tmp_path):
    """Runs a kernel in a copy of the package that cannot be written, and counts cache hits."""
    package = tmp_path / "site" / "profund"
    ignored = shutil.ignore_patterns("__pycache__", "data")
    shutil.copytree(Path(profund.__file__).parent, package, ignore=ignored)
    for marker in list(package.rglob("__init__.py")):
        marker.with_name("__pycache__").touch()  # unlike permissions, this stops root too
    script = (
        "import profund.jobs.predicting\n"
        "from profund.encoder import attention as a\n"
        f"assert a.__file__.startswith({str(package)!r}) and a._pair(1.0, 2.0) == 0x20001\n"
        "print(len(a._pair.stats.cache_hits))"
    )

    def run(home):
        env = os.environ | {"PYTHONPATH": str(package.parent), "HOME": str(home)}
        env = {k: v for k, v in env.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
        return int(subprocess.check_output([sys.executable, "-W", "error", "-c", script], env=env))

    return run


def test_a_read_only_install_keeps_its_kernels_in_the_home_folder(run_read_only, tmp_path):
    assert [run_read_only(tmp_path / "home") for _ in range(2)] == [0, 1]


def test_a_change_to_any_kernel_recompiles_all(run_read_only, tmp_path):
    run_read_only(tmp_path / "home")
    with (tmp_path / "site" / "profund" / "search" / "gapped.py").open("a") as file:
        file.write("# an upgrade\n")
    assert run_read_only(tmp_path / "home") == 0


def test_kernels_run_where_nothing_can_be_written(run_read_only, tmp_path):
    (tmp_path / "home").touch()
    assert run_read_only(tmp_path / "home") == 0


@pytest.fixture(scope="module")
def native():
    return probe.results("8M")


def run_probe(folder, cpu, *arguments, emulator=()):
    env = os.environ | cpu | {"NUMBA_CACHE_DIR": str(folder / "numba")}
    command = [*emulator, sys.executable, probe.__file__, folder / "results.npz", "8M", *arguments]
    subprocess.run(command, env=env, check=True)
    with np.load(folder / "results.npz") as results:
        return dict(results)


def assert_same_results(found, expected):
    np.testing.assert_array_equal(found["filter"], expected["filter"])
    np.testing.assert_array_equal(found["seeded"], expected["seeded"])
    np.testing.assert_array_equal(found["alignments"], expected["alignments"])
    # One last bit of a float can tip an int8 rounding, so states agree closely but not exactly.
    a, b = found["states"], expected["states"]
    cosines = (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    assert cosines.mean() > 0.998


@pytest.mark.oracle
def test_results_hold_on_avx2_without_vnni(tmp_path, native):
    run_probe(tmp_path, HASWELL)  # fills Numba's cache: compiling under emulation takes minutes
    found = run_probe(tmp_path, HASWELL, emulator=["qemu-x86_64", "-cpu", "Haswell"])
    assert found["register_bytes"] == 32
    assert_same_results(found, native)


@pytest.mark.oracle
def test_kernels_hold_at_arms_width_and_compile_to_neon(tmp_path, native):
    found = run_probe(tmp_path, PLAIN, tmp_path / "arm.s")
    assert found["register_bytes"] == 16
    assert_same_results(found, native)
    assembly = (tmp_path / "arm.s").read_text()
    on_bytes = (rf"{name}\sv\d+\.16b" for name in ("sqadd", "smax", "tbl"))
    for instruction in (*on_bytes, r"sqadd\sv\d+\.8h", r"smull2?\sv"):
        assert re.search(instruction, assembly), instruction
