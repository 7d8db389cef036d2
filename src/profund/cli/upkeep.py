"""profund example and cache."""

import sys
from typing import Annotated

from typer import Option


def example() -> None:
    """Print a few example proteins from Swiss-Prot, as FASTA."""
    from profund.folders import EXAMPLE_PROTEINS

    sys.stdout.write(EXAMPLE_PROTEINS.read_text())


def cache(clear: Annotated[bool, Option("--clear", help="Empty it.")] = False) -> None:
    """Show or empty the cache of features.

    PROFUND_CACHE names its folder, and PROFUND_CACHE_GB caps its size.
    """
    import shutil

    from profund.features.cache import FeatureCache
    from profund.folders import CHECKPOINTS, cache_folder

    features = FeatureCache()
    if clear:
        features.clear()
        shutil.rmtree(cache_folder(CHECKPOINTS), ignore_errors=True)
    entries, size = features.usage()
    print(f"folder\t{cache_folder()}\nentries\t{entries}")
    print(f"size\t{size / 1e6:.1f} MB\nlimit\t{features.limit / 1e9:g} GB")
