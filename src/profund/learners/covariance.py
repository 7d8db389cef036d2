"""Covariance matrices that can always be inverted, one at a time or in stacks.

Compositions sum to 1, so the last component says nothing new and would make every covariance
singular. The functions here take whole compositions and drop it.
"""

import numpy as np

from profund.arrays import Array, Bools, Floats
from profund.learners.moments import NEGLIGIBLE, Moments


def is_singular(scatter: Floats, freedom: Array) -> Bools:
    """Whether a scatter matrix with so many degrees of freedom needs shrinking."""
    smallest = np.linalg.eigvalsh(scatter[..., :-1, :-1])[..., 0]
    return (freedom < scatter.shape[-1] - 1) | (smallest <= NEGLIGIBLE * freedom)


def whitener(scatter: Floats, freedom: Array, everyone: Moments) -> Floats:
    """The inverse of the covariance's lower Cholesky factor.

    A singular one is shrunk first: it gains an imaginary member for each dimension, spread like
    all the training proteins together.
    """
    dimensions = scatter.shape[-1] - 1
    overall = everyone.scatter[..., :-1, :-1] / _per_matrix(np.maximum(everyone.count - 1, 1))
    # The ridge is for directions in which no training protein varies at all.
    prior = overall + 100 * NEGLIGIBLE * np.eye(dimensions)
    imaginary = _per_matrix(is_singular(scatter, freedom) * dimensions)
    total = scatter[..., :-1, :-1] + imaginary * prior
    return np.linalg.inv(np.linalg.cholesky(total / (_per_matrix(freedom) + imaginary)))


def squared_distance(offsets: Floats, whiten: Floats) -> Floats:
    """Mahalanobis distances, squared. Unlike BLAS, einsum rounds alike in any batch."""
    return (np.einsum("...ij,...j->...i", whiten, offsets[..., :-1]) ** 2).sum(axis=-1)


def log_determinant(whiten: Floats) -> Floats:
    """ln det of the covariance."""
    return -2 * np.log(np.linalg.diagonal(whiten)).sum(axis=-1)


def _per_matrix(values: Array) -> Array:
    return np.asarray(values)[..., None, None]
