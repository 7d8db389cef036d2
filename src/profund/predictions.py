"""What profund says about a protein. Positions are 1-based and inclusive."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Domain:
    family: str
    name: str
    start: int | None
    end: int | None
    score: float | None
    """In bits. A user's table of hits may lack any of these four numbers."""
    evalue: float | None


@dataclass(frozen=True, slots=True)
class Segment:
    kind: str
    """`signal peptide`, `membrane helix` or `membrane strand`."""
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class RankedClass:
    label: str
    name: str
    """The label's name in an ontology, or else the label."""
    probability: float | None
    """None unless the method yields probabilities."""
    score: float | None
    """The method's own value otherwise, higher for a better fit. None rules the class out."""
    neighbour: str | None = None
    """The id of its nearest member, under `nearest` and `best-hit`."""


@dataclass(frozen=True, slots=True)
class Vote:
    """How much one family of the model's own library adds to a score, and where it lies."""

    family: str
    name: str
    contribution: float
    spans: tuple[tuple[int, int], ...]


@dataclass(frozen=True, slots=True)
class Breakdown:
    """The best label's score, from which its probability is calibrated, and its four terms."""

    score: float
    baseline: float
    """The share of the training proteins that have the label."""
    domains: float
    homologues: float
    embedding: float
    votes: tuple[Vote, ...]
    """The terms of `domains`, from the most in favour to the most against."""


@dataclass(frozen=True, slots=True)
class Neighbour:
    """A training protein that aligns."""

    id: str
    identity: float
    bits: float
    labels: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Call:
    """One model's answer."""

    label: str | None = None
    """The best label, by name. None is no call."""
    confidence: float | None = None
    reason: str = ""
    """Why there is no call."""
    called: tuple[RankedClass, ...] = ()
    """The best label, then any others that are called."""
    ranking: tuple[RankedClass, ...] = ()
    """Every class, from the likeliest down. This and what follows are the evidence."""
    breakdown: Breakdown | None = None
    neighbours: tuple[Neighbour, ...] = ()


@dataclass(frozen=True, slots=True)
class Prediction:
    id: str
    description: str
    length: int
    calls: Mapping[str, Call]
    """By the model's name."""
    domains: tuple[Domain, ...]
    segments: tuple[Segment, ...]
    note: str
    """Why a call is missing, and what was changed in the sequence."""
