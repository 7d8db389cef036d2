"""Methods by name. Each is a learner, which says what features it reads, and their settings."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

from profund.errors import UsageError
from profund.features.recipe import Representation
from profund.features.table import Kind
from profund.learners.base import Learner
from profund.learners.best_hit import BestHit
from profund.learners.centroid import Euclidean, Hamming, Mahalanobis
from profund.learners.combined import EVIDENCE, Combined
from profund.learners.complement import Complement
from profund.learners.covariant import Covariant
from profund.learners.nearest import Nearest
from profund.learners.simca import Simca
from profund.learners.svm import Svm


@dataclass(frozen=True)
class Method(Representation):
    """A method with its settings, as in `Method("svm", kernel="linear", binary=True)`."""

    name: str = "combined"
    kernel: Any = "rbf"
    """The SVM's: rbf, linear or polynomial."""
    c: float = 1000.0
    gamma: float | None = None
    degree: int = 3
    abstain: bool = True
    """Whether the SVM makes no call on a protein with no domain, as in paper A."""
    evidence: tuple[Kind, ...] = EVIDENCE
    """What `combined` draws on."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name not in METHODS:
            raise UsageError(f"unknown method {self.name!r}: choose from {', '.join(METHODS)}")
        self.learner()

    @classmethod
    def of(cls, method: "str | Method") -> "Method":
        return method if isinstance(method, Method) else cls(method)

    @property
    def representation(self) -> Representation:
        return Representation(**{f.name: getattr(self, f.name) for f in fields(Representation)})

    def learner(self) -> Learner:
        return METHODS[self.name](self)


def _svm(method: Method) -> Svm:
    return Svm(method.kernel, method.c, method.gamma, method.degree, method.abstain)


METHODS: dict[str, Callable[[Method], Learner]] = {
    "combined": lambda method: Combined(tuple(method.evidence)),
    "nearest": lambda _: Nearest(),
    "svm": _svm,
    "best-hit": lambda _: BestHit(),
    "covariant": lambda _: Covariant(),
    "hamming": lambda _: Hamming(),
    "euclidean": lambda _: Euclidean(),
    "mahalanobis": lambda _: Mahalanobis(),
    "simca": lambda _: Simca(),
    "complement": lambda method: Complement(_svm(method)),
}
