"""Kernels on sparse domain vectors, and a scale for them that needs no labels."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from profund.arrays import Floats, Sparse
from profund.learners.common import blocks

KernelName: TypeAlias = Literal["rbf", "linear", "polynomial"]


@dataclass(frozen=True)
class Kernel:
    """exp(−γ‖x − y‖²), or (γ x·y + 1)^degree where there is a degree."""

    gamma: float
    degree: int | None

    def __call__(self, left: Sparse, right: Sparse) -> Floats:
        products = (left @ right.T).toarray()
        if self.degree is not None:
            return (self.gamma * products + 1) ** self.degree
        squared_distances = _squared_lengths(left)[:, None] + _squared_lengths(right) - 2 * products
        return np.exp(-self.gamma * squared_distances)

    def gram(self, vectors: Sparse) -> Floats:
        """The kernel of all pairs, without temporary arrays of that size."""
        gram = np.empty((vectors.shape[0],) * 2)
        for block in blocks(*gram.shape):
            gram[block] = self(vectors[block], vectors)
        return gram


def make_kernel(name: KernelName, gamma: float | None, degree: int, training: Sparse) -> Kernel:
    """The named kernel. Without a `gamma`, it is scaled to the training vectors."""
    if gamma is None:
        # A power of two seldom changes when a protein is left out, which keeps jackknives fast.
        gamma = 2.0 ** -round(np.log2(_scale(name, _sizes(name, training))))
    # An SVM's intercept absorbs the 1 that degree 1 adds to the linear kernel.
    return Kernel(gamma, {"rbf": None, "linear": 1, "polynomial": degree}[name])


def scale_sides(name: KernelName, training: Sparse) -> Floats:
    """A code for each vector. Leaving out any one with the same code gives the same kernel."""
    sizes = _sizes(name, training)
    return np.where(sizes > 0, np.sign(sizes - _scale(name, sizes)), 2)


def _sizes(name: KernelName, vectors: Sparse) -> Floats:
    if name == "rbf" or not vectors.nnz:
        return _squared_lengths(vectors)
    return vectors.power(2).max(axis=1).toarray().ravel()


def _scale(name: KernelName, sizes: Floats) -> float:
    """What the default γ is the inverse of.

    For the RBF kernel, the median squared length: unrelated proteins are then at about exp(−2).
    For the others, the largest squared component, so binary vectors get the papers' own kernels.
    """
    ordered = np.sort(sizes[sizes > 0])
    if not ordered.size:
        return 1.0
    return float(ordered[len(ordered) // 2 if name == "rbf" else -1])


def _squared_lengths(vectors: Sparse) -> Floats:
    return vectors.multiply(vectors).sum(axis=1)
