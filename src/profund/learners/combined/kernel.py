"""How alike two proteins are: in each view of the embedding, in domains, and in homologues."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from profund.arrays import Floats, Ints, Sparse
from profund.features.table import Features
from profund.learners.combined.views import View, distances
from profund.learners.common import blocks, unit_rows

_CHANCE_BITS = 26  # unrelated proteins score about this much
_OWN_STRENGTH = 2.0


@dataclass(frozen=True)
class Weights:
    """What tuning chooses."""

    views: Floats
    sharpness: Floats
    """Each view's kernel is its weight times exp(-sharpness * distance ** power)."""
    domains: float
    homologues: float
    ridge: float
    power: float = 1.0
    """Of the squared distance. Format 1 has no such field, and means 1."""


@dataclass(frozen=True)
class Placed:
    """Training proteins, ready for the kernels. That of a sparse kind is the dot product."""

    points: tuple[Ints, ...]
    domains: Sparse
    homologues: Sparse

    @classmethod
    def of(cls, features: Features, views: Sequence[View], size: int) -> Self:
        homologues = nothing = sparse.csr_array((size, 0))
        if "homologues" in features:
            relatives = strengths(features["homologues"])
            relatives.setdiag(_OWN_STRENGTH)
            homologues = unit_rows(relatives)
        domains = domain_vectors(features["domains"]) if "domains" in features else nothing
        return cls(tuple(view(features) for view in views), domains, homologues)

    def __len__(self) -> int:
        return self.domains.shape[0]

    def take(self, rows: Ints) -> "Placed":
        points = tuple(view[rows] for view in self.points)
        return Placed(points, self.domains[rows], self.homologues[rows])

    def sparse_part(self, weights: Weights) -> Sparse:
        """Vectors whose dot products are the weighted kernels of domains and of homologues."""
        parts = self.domains * weights.domains**0.5, self.homologues * weights.homologues**0.5
        return sparse.hstack(parts, format="csr")


def view_kernel(points: Sequence[Ints], others: Sequence[Ints], weights: Weights) -> Floats:
    total = np.zeros((len(points[0]), len(others[0])), np.float32)
    for block in blocks(*total.shape):
        for a, b, weight, sharpness in zip(
            points, others, weights.views.tolist(), weights.sharpness.tolist(), strict=True
        ):
            kernel = distances(a[block], b)
            kernel **= weights.power
            kernel *= -sharpness
            kernel += np.float32(np.log(weight))
            total[block] += np.exp(kernel, out=kernel)
    return total


def domain_vectors(scores: Sparse) -> Sparse:
    vectors = sparse.csr_array(scores, dtype=float, copy=True)
    vectors.data = np.log1p(np.maximum(vectors.data, 0) / 10)
    return unit_rows(vectors)


def strengths(bits: Sparse) -> Sparse:
    """Alignment scores on a scale that starts at chance."""
    matrix = sparse.csr_array(bits, dtype=float, copy=True)
    matrix.data = np.log(np.maximum(matrix.data / _CHANCE_BITS, 1))
    matrix.eliminate_zeros()
    return matrix


def homologue_vectors(bits: Sparse) -> tuple[Sparse, Sparse]:
    """A new protein's vector, and what it would add to each training protein's, unscaled.

    In training, each protein has a column of its own, in which its relatives score too. A new one
    must meet the training proteins in such a column as well, or held-out scores would mislead.
    """
    relatives = strengths(bits)
    lengths = np.sqrt(relatives.power(2).sum(axis=1) + _OWN_STRENGTH**2)
    vectors = sparse.diags_array(1 / lengths) @ relatives
    return vectors, vectors * _OWN_STRENGTH


def own_scales(homologues: Sparse) -> Floats:
    """What `Placed.of` multiplied each row of homologues by."""
    return homologues.diagonal() / _OWN_STRENGTH
