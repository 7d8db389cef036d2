"""A two-class SVM by sequential minimal optimisation, and its leave-one-out decisions.

libsvm cannot start from an earlier solution, and keeps its kernel in single precision, which at
C = 1000 is enough to change votes between a jackknife and a refit.

Proteins often share a domain vector, and may carry both classes. So the dual has one coefficient
β for each distinct vector, which p proteins give to the first class and q to the second:

    maximise Σ gain(β) − βᵀKβ / 2,   where Σβ = 0 and −Cq ≤ β ≤ Cp.

The gain has slope +1 up to a kink at C(p − q), and −1 beyond it. A *box* is the row (−Cq, Cp).
"""

import numpy as np

from profund.arrays import Floats, Ints
from profund.errors import DataError
from profund.jit import kernel

_TOLERANCE = 1e-6
"""The error allowed in the optimality conditions, in units of the margin."""

UNDECIDED = 1e-4
"""A decision this close to 0 is a draw. Symmetry makes true draws, which rounding must not tip."""

_SAFETY = 100
"""A vote is settled once the decision is this many times the remaining error from changing it."""

_MOST_STEPS = 10_000_000
_FLAT = 1e-12


@kernel
def solve(gram: Floats, boxes: Floats) -> tuple[Floats, float]:
    """The coefficients and the intercept."""
    beta = np.zeros(len(gram))
    return beta, _optimise(gram, np.diag(gram).copy(), boxes, beta, np.zeros(len(gram)), -1)


@kernel
def decide_without(
    gram: Floats, boxes: Floats, solution: Floats, vectors: Ints, smaller_boxes: Floats
) -> Floats:
    """The decision on each of `vectors` once its box alone has shrunk, exact enough to vote on.

    Where the solution fits the smaller box, as for any protein that is no support vector, it
    stands and no step is taken.
    """
    diagonal, fitted = np.diag(gram).copy(), (gram * solution).sum(axis=1)
    decisions = np.empty(len(vectors))
    for case, vector in enumerate(vectors):
        shrunk, beta, outputs = boxes.copy(), solution.copy(), fitted.copy()
        shrunk[vector] = smaller_boxes[case]
        _restore_feasibility(gram, shrunk, beta, outputs, vector)
        intercept = _optimise(gram, diagonal, shrunk, beta, outputs, vector)
        decisions[case] = outputs[vector] + intercept
    return decisions


@kernel
def _optimise(
    gram: Floats, diagonal: Floats, boxes: Floats, beta: Floats, outputs: Floats, watched: int
) -> float:
    """Improve `beta` and `outputs` = Kβ in place, and return the intercept.

    Stops early once the vote on the `watched` vector, if there is one, is settled. Pairs are
    chosen by their second-order gain, as in Fan, Chen & Lin (2005).
    """
    size, scale = len(beta), np.abs(beta).max()
    rising, falling = np.empty(size), np.empty(size)
    for k in range(size):
        rising[k], falling[k] = _slope(boxes, beta, k, 1), _slope(boxes, beta, k, -1)
    for _ in range(_MOST_STEPS):
        up, highest = 0, -np.inf
        for k in range(size):
            if rising[k] - outputs[k] > highest:
                up, highest = k, rising[k] - outputs[k]
        down, lowest, best, step = 0, np.inf, 0.0, 0.0
        for k in range(size):
            lowest = min(lowest, falling[k] - outputs[k])
            gap = highest - (falling[k] - outputs[k])
            curvature = max(diagonal[up] + diagonal[k] - 2 * gram[up, k], _FLAT)
            if gap > 0 and gap * gap > best * curvature:
                down, best, step = k, gap * gap / curvature, gap / curvature

        intercept, allowed = (highest + lowest) / 2, _TOLERANCE
        if watched >= 0:
            allowed = max(allowed, abs(abs(outputs[watched] + intercept) - UNDECIDED) / _SAFETY)
        if highest - lowest <= allowed:
            return intercept

        step = min(step, _room(boxes, beta, up, 1), _room(boxes, beta, down, -1))
        before = beta[up], beta[down]
        scale = max(scale, abs(beta[up]) + step, abs(beta[down]) + step)
        for k, change in ((up, step), (down, -step)):
            _move(gram, boxes, beta, outputs, k, change, scale)
            rising[k], falling[k] = _slope(boxes, beta, k, 1), _slope(boxes, beta, k, -1)
        if (beta[up], beta[down]) == before:  # the limit of floating point
            return intercept
    raise DataError("the SVM does not converge on these proteins: try the rbf kernel or a lower C")


@kernel
def _restore_feasibility(
    gram: Floats, boxes: Floats, beta: Floats, outputs: Floats, vector: int
) -> None:
    """Put a coefficient back in its box, and hand the excess to those that gain most by it."""
    inside = min(max(beta[vector], boxes[vector, 0]), boxes[vector, 1])
    excess, scale = beta[vector] - inside, np.abs(beta).max()
    _move(gram, boxes, beta, outputs, vector, -excess, scale)
    sign, left = (1 if excess > 0 else -1), abs(excess)
    while left > _FLAT * scale:
        gains = np.array(
            [sign * (_slope(boxes, beta, k, sign) - outputs[k]) for k in range(len(beta))]
        )
        taker = int(gains.argmax())
        step = min(left, _room(boxes, beta, taker, sign))
        if step == 0:  # only rounding error is left
            return
        _move(gram, boxes, beta, outputs, taker, sign * step, scale)
        left -= step


@kernel
def _corner(boxes: Floats, beta: Floats, k: int, sign: int) -> float:
    """The kink or the end of the box, whichever comes next in the direction `sign`."""
    kink = boxes[k, 0] + boxes[k, 1]
    return kink if sign * (kink - beta[k]) > 0 else boxes[k, int(sign > 0)]


@kernel
def _room(boxes: Floats, beta: Floats, k: int, sign: int) -> float:
    return abs(_corner(boxes, beta, k, sign) - beta[k])


@kernel
def _slope(boxes: Floats, beta: Floats, k: int, sign: int) -> float:
    """The slope of the gain on that side of the coefficient, which is infinite at a wall."""
    corner = _corner(boxes, beta, k, sign)
    if corner == beta[k]:
        return -sign * np.inf
    return 1.0 if max(corner, beta[k]) <= boxes[k, 0] + boxes[k, 1] else -1.0


@kernel
def _move(
    gram: Floats, boxes: Floats, beta: Floats, outputs: Floats, k: int, change: float, scale: float
) -> None:
    """Change one coefficient. `scale` is the largest that any has been, which bounds rounding."""
    beta[k] += change
    # A coefficient left a rounding error from a corner would count as free, and pin the intercept.
    for corner in (boxes[k, 0], boxes[k, 0] + boxes[k, 1], boxes[k, 1]):
        if abs(beta[k] - corner) <= _FLAT * scale:
            beta[k] = corner
    for other in range(len(outputs)):
        outputs[other] += change * gram[k, other]
