"""Made-up models, predictions and evaluations, shaped like real ones."""

from dataclasses import replace

import numpy as np

from profund.evaluation.findings import Disagreement, TellingDomain
from profund.evaluation.metrics import measure
from profund.evaluation.results import Evaluation, Result
from profund.features.recipe import Recipe, Representation
from profund.learners.base import Predictor, Scores
from profund.methods import Method
from profund.model import Model
from profund.predictions import (
    Breakdown,
    Call,
    Domain,
    Neighbour,
    Prediction,
    RankedClass,
    Segment,
    Vote,
)

HOSTILE = "</script><img src=x onerror=alert(1)>\"'><!-- $\\frac{$ {{7*7}} &amp;"

MEMBRANE = (
    *("soluble", "multi-pass", "single-pass type I", "peripheral", "single-pass type II"),
    *("lipid anchor", "GPI anchor", "single-pass type IV", "beta barrel"),
)
_TERMS = ("transferase activity", "DNA binding", "transmembrane transport", "signalling", "mitosis")
_FAMILIES = ("like Pkinase, PF00069", "ATP binding, as in P12345", "like SH2, PF00017")


class Unused(Predictor):
    def score(self, features):
        raise NotImplementedError


def model(name, names, *, method="combined", labels=None, multilabel=False):
    recipe = Recipe((), Representation())
    parts = Method(method), tuple(labels or names), tuple(names), multilabel, recipe, Unused()
    return Model(*parts, None, "accuracy 91.0% on 1,000 proteins", name=name)


def terms(count):
    return [f"{_TERMS[n % len(_TERMS)]} {n}" for n in range(count)]


def two_models():
    labels = [f"GO:{n:07}" for n in range(90)]
    function = model("function", terms(90), labels=labels, multilabel=True)
    return [model("membrane", MEMBRANE), function]


def call(model, values, **evidence):
    """`values` are probabilities or scores, as the model gives, in the order of its classes."""
    calibrated = model.calibrated
    ranking = tuple(
        RankedClass(label, name, *((value, None) if calibrated else (None, value)))
        for value, label, name in sorted(
            zip(values, model.classes, model.names, strict=True),
            key=lambda entry: np.inf if entry[0] is None else -entry[0],
        )
    )
    further = (c for c in ranking[1:] if model.multilabel and (c.probability or 0) >= 0.5)
    best = ranking[0]
    return Call(best.name, best.probability, "", (best, *further), ranking, **evidence)


def prediction(id, calls, *, description="", length=200, domains=(), segments=(), note=""):
    return Prediction(id, description, length, calls, tuple(domains), tuple(segments), note)


def predictions(rng, models, count):
    """With all the evidence that calibrated models give. Every fiftieth protein has no call."""
    for number in range(count):
        length = int(rng.integers(240, 1200))
        families = rng.integers(5000, size=rng.integers(4)).tolist()
        domains = [
            Domain(f"PD{f:05}", _FAMILIES[f % 3], start, start + length // 5, 20 + f / 30, 1e-21)
            for f, start in zip(families, range(length // 4, length, length // 4), strict=False)
        ]
        segments = [Segment("signal peptide", 1, 22)] * (number % 5 == 1)
        segments += [Segment("membrane helix", a, a + 20) for a in (30, 70, 110)] * (
            number % 4 == 1
        )
        calls, note = {m.name: _random_call(rng, m, domains) for m in models}, ""
        if number % 50 == 7:
            note = "unlike any training protein"
            calls = dict.fromkeys(calls, Call(reason=note))
        description = f"Uncharacterized protein {rng.integers(10**6)} OS=Saccharomyces cerevisiae"
        yield Prediction(
            f"P{number:05}", description, length, calls, tuple(domains), tuple(segments), note
        )


def _random_call(rng, model, domains):
    size = len(model.classes)
    odds = np.exp(rng.normal(-1.5 * np.log(np.arange(1, size + 1)), 2.2))
    values = odds / (1 + odds) if model.multilabel else odds**2 / np.sum(odds**2)
    shares = sorted(rng.normal(0.08, 0.1, len(domains)).tolist(), reverse=True)
    votes = tuple(
        Vote(d.family, d.name, share, ((d.start, d.end),))
        for d, share in zip(domains, shares, strict=True)
    )
    parts = 0.1, sum(shares), *rng.normal(0.2, 0.15, 2).tolist()
    neighbours = tuple(
        Neighbour(f"Q{n:05}", 0.6 - rank / 12, 300 - 50 * rank, (model.names[n % 2],))
        for rank, n in enumerate(rng.integers(10**5, size=5).tolist())
    )
    breakdown = Breakdown(sum(parts), *parts, votes)
    return call(model, values.tolist(), breakdown=breakdown, neighbours=neighbours)


def evaluation(rng, names, *, proteins=200, multilabel=False, calibrated=True, silent=False):
    """A method and two baselines. If `silent`, none of them makes any call."""
    size = len(names)
    labels = (size * rng.random((proteins, 1)) ** 2).astype(int) == np.arange(size)
    labels |= multilabel & (rng.random(labels.shape) < 1 / size)
    identities, results = rng.random(proteins), []
    for method, skill, coverage in [("combined", 3, 1), ("best-hit", 2, 0.7), ("random", 0, 1)]:
        odds = np.exp(2 * rng.normal(skill * labels * (0.5 + identities[:, None])))
        values = odds / odds.sum(axis=1, keepdims=True)
        values[silent | (rng.random(proteins) > coverage)] = -np.inf
        scores = Scores.of(values, no_call="no hit")
        kind = {"calibrated": calibrated and not results, "multilabel": multilabel}
        metrics = measure(scores, labels, names, identities=identities, **kind)
        results.append(Result(method, bool(results), metrics, scores))
    ids, names = tuple(f"P{n:05}" for n in range(proteins)), tuple(names)
    heading = "clusters", "5-fold cross-validation", names, names, multilabel, ids, 0.29
    bare = Evaluation(*heading, tuple(results), {}, ())
    if silent or not calibrated:
        return bare
    telling = tuple(TellingDomain(f"PD{n}", f, 30 - 9 * n, 4 * n) for n, f in enumerate(_FAMILIES))
    return replace(
        bare,
        telling_domains=dict.fromkeys(names, telling),
        disagreements=tuple(
            Disagreement(id, names[:1], names[1], 0.99 - n / 50) for n, id in enumerate(ids[:4])
        ),
    )
