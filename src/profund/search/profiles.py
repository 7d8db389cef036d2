"""Profile HMMs as plain arrays, which load fast and become HMMER's own models on demand."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from pyhmmer.easel import Alphabet
from pyhmmer.plan7 import HMM, Background

from profund.arrays import Floats, Ints
from profund.proteins import ALPHABET
from profund.residues import SYMBOLS

AMINO = Alphabet.amino()
TO_EASEL = np.array([AMINO.symbols.index(letter) for letter in ALPHABET], np.uint8)
NULL = np.array(Background(AMINO).residue_frequencies)
THIRD_BITS = 3
TRANSITIONS = ("MM", "MI", "MD", "IM", "II", "DM", "DD")

# The columns of `Profiles.statistics`, in HMMER's order.
MSV_MU, MSV_LAMBDA, VITERBI_MU, VITERBI_LAMBDA, FORWARD_TAU, FORWARD_LAMBDA = range(6)
_STATISTICS = ("m_mu", "m_lambda", "v_mu", "v_lambda", "f_tau", "f_lambda")
_ODDS = np.exp2(np.arange(256).astype(np.int8) / THIRD_BITS).astype(np.float32)  # by signed score


def match_scores(emissions: Floats) -> Ints:
    """(nodes, SYMBOLS) log-odds in third-bits. An unknown residue gets the expected score."""
    scores = THIRD_BITS * np.log2(np.maximum(emissions, np.float32(1e-12)) / NULL)
    return np.rint(np.column_stack([scores, scores @ NULL])).astype(np.int8)


@dataclass(frozen=True)
class Profiles:
    """Profile `i` has the nodes `starts[i] : starts[i + 1]`: a begin node, then its columns."""

    starts: Ints
    scores: Ints
    """(nodes, SYMBOLS): `match_scores`."""
    transitions: Floats
    """(nodes, TRANSITIONS): probabilities or, as bytes, their negative logarithms in third-bits."""
    statistics: Floats
    """(profiles, 6): the fitted score distributions."""
    cutoffs: Floats
    """(profiles, 2): gathering bit scores for the protein and for each domain, or NaN."""
    emissions: Floats | None = None
    """(nodes, 20) probabilities. Without them, `scores` define the profiles."""
    compositions: Floats | None = None
    """(profiles, 20): mean compositions as stated by the profiles' makers."""

    def __post_init__(self) -> None:
        nodes = self.starts[-1]
        shapes = (
            self.scores.shape,
            self.transitions.shape,
            self.statistics.shape,
            self.cutoffs.shape,
        )
        expected = ((nodes, SYMBOLS), (nodes, len(TRANSITIONS)), (len(self), 6), (len(self), 2))
        if shapes != expected or self.scores.dtype != np.int8 or (self.lengths < 1).any():
            raise ValueError("the profiles' arrays do not fit together")

    @classmethod
    def of(cls, hmms: "Iterable[HMM[Any]]") -> Self:
        # Growing buffers hold Pfam in half the memory of a list of arrays and their concatenation.
        buffers = [bytearray() for _ in range(6)]
        starts = [0]
        for hmm in hmms:
            if hmm.composition is None:
                hmm.set_composition()
            emissions = np.asarray(hmm.match_emissions)  # type: ignore[attr-defined]
            fields = (
                match_scores(emissions),
                np.asarray(hmm.transition_probabilities),  # type: ignore[attr-defined]
                np.asarray(hmm.evalue_parameters.as_vector()),
                np.array(hmm.cutoffs.gathering or (np.nan, np.nan), np.float32),
                emissions,
                np.asarray(hmm.composition),
            )
            for buffer, values in zip(buffers, fields, strict=True):
                buffer += values.tobytes()
            starts.append(starts[-1] + len(emissions))
        types, widths = "bfffff", (SYMBOLS, len(TRANSITIONS), len(_STATISTICS), 2, 20, 20)
        arrays = (
            np.frombuffer(b, t).reshape(-1, w)
            for b, t, w in zip(buffers, types, widths, strict=True)
        )
        return cls(np.array(starts), *arrays)

    def rounded(self) -> Self:
        """The same profiles to a third of a bit, in a tenth of the space."""
        costs = -THIRD_BITS * np.log2(np.maximum(self.transitions, 1e-12))
        transitions = np.rint(costs).astype(np.uint8)
        return replace(self, transitions=transitions, emissions=None, compositions=None)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.starts) - 1

    def columns(self, index: int) -> Ints:
        return self.scores[self.starts[index] + 1 : self.starts[index + 1]]

    def hmm(self, index: int) -> "HMM[Any]":
        nodes = slice(self.starts[index], self.starts[index + 1])
        hmm: Any = HMM(AMINO, nodes.stop - nodes.start - 1, str(index))
        np.asarray(hmm.insert_emissions)[:] = NULL  # HMMER scores no inserted residue
        if self.emissions is None:
            np.asarray(hmm.match_emissions)[:] = NULL * _ODDS[self.scores[nodes, :-1]]
            np.asarray(hmm.transition_probabilities)[:] = _ODDS[
                -self.transitions[nodes].astype(int)
            ]
            hmm.renormalize()
        else:
            np.asarray(hmm.match_emissions)[:] = self.emissions[nodes]
            np.asarray(hmm.transition_probabilities)[:] = self.transitions[nodes]
        hmm.set_consensus()
        hmm.set_composition()
        if self.compositions is not None:
            np.asarray(hmm.composition)[:] = self.compositions[index]
        for name, value in zip(_STATISTICS, self.statistics[index].tolist(), strict=True):
            setattr(hmm.evalue_parameters, name, value)
        return hmm
