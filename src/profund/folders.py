"""Where profund keeps things."""

import os
from pathlib import Path

from platformdirs import user_cache_path

BUNDLED = Path(__file__).with_name("data")
"""The built-in models and library."""
EXAMPLE_PROTEINS = BUNDLED / "example.faa"
CHECKPOINTS = "checkpoints"
"""The folder in the cache where discovery keeps its state."""


def cache_folder(*parts: str) -> Path:
    """`PROFUND_CACHE` or the platform's user cache, or a folder in it. It may not exist yet."""
    root = os.environ.get("PROFUND_CACHE") or user_cache_path("profund", appauthor=False)
    return Path(root).expanduser().joinpath(*parts)


def make_private(folder: Path) -> None:
    """Create a folder of the cache that no other user can read."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
