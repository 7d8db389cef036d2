"""The cost of fitting `combined` to made-up features: `python benchmarks/large_training.py N`.

They have the shapes of real ones: 100 homologues and 3 domains a protein, in 20 classes.
"""

import resource
import sys
import time

import numpy as np
from scipy import sparse

from profund.features.pooling import TRAITS, VIEWS
from profund.learners.base import Examples
from profund.learners.combined import Combined

CLASSES, FAMILIES, WIDTH = 20, 15_000, 480


def main(size: int) -> None:
    rng = np.random.default_rng(0)
    classes = rng.integers(CLASSES, size=size)
    centres = rng.normal(0, 0.1, (CLASSES, len(VIEWS), WIDTH))
    views = np.empty((size, len(VIEWS), WIDTH), np.float16)
    for rows in np.array_split(np.arange(size), 100):
        views[rows] = centres[classes[rows]] + rng.standard_normal(views[rows].shape, np.float32)

    def scattered(width: int, each: int) -> sparse.csr_array:
        columns = np.sort(rng.integers(width, size=(size, each), dtype=np.int32)).ravel()
        scores = 20 + 5 * rng.standard_exponential(size * each, np.float32)
        starts = np.arange(size + 1, dtype=np.int32) * each
        return sparse.csr_array((scores, columns, starts), shape=(size, width))

    features = {
        "embedding": views,
        "traits": rng.standard_normal((size, len(TRAITS)), np.float32),
        "domains": scattered(FAMILIES, 3),
        "homologues": scattered(size, 100),
    }
    examples = Examples(features, classes[:, None] == np.arange(CLASSES), np.arange(size) // 5)
    start = time.perf_counter()
    Combined().hold_out(examples, [np.arange(size // 5)])  # a fold copies its rows
    Combined().fit(examples)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"one fold and the final fit: {time.perf_counter() - start:.0f} s, {peak:.1f} GB")


if __name__ == "__main__":
    main(int(sys.argv[1]))
