"""Compiling kernels with Numba, once for each release and CPU."""

import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

_SHAPES_KERNELS = re.compile(rb"\n(@kernel|@intrinsic|__version__)")


def kernel(function: Function) -> Function:
    """Compile on first use, run without the GIL, and keep the machine code for later runs."""
    # Numba watches only a kernel's own file, and would run old copies of the kernels that it calls.
    function.__qualname__ += f"_{_edition()}"
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return njit(**options)(function)


@cache
def _edition() -> str:
    """Changes with the release, and with any file of kernels."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return f"{zlib.crc32(b''.join(filter(_SHAPES_KERNELS.search, sources))):08x}"
