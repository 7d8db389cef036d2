"""Whether calls are held back where they should be, and whether the evidence is what made them.

`python benchmarks/trust.py DATA`. It also checks the shares of membrane types, and the back ends.
"""

import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyhmmer
from common import labelled, percent, table

import profund
from profund import Model, Protein, Runtime
from profund.model import BUILTIN_MODELS

SAMPLE, CONFIDENT, SHORT = 150, 0.8, 400
KINASE, SIGNALLING = "FAM00001", "30"
BACTERIUM = Path(pyhmmer.__file__).parent / "tests/data/seqs/938293.PRJEB85.HG003687.faa"
"""2,100 gene calls from Anaerococcus provencensis, which is Gram-positive."""


def shares(
    title: str, proteins: Sequence[object], *models: Model | str
) -> Iterator[Sequence[object]]:
    predictions = profund.predict(proteins, models, evidence=False)
    for name in predictions[0].calls:
        confidences = np.array([p.calls[name].confidence or 0 for p in predictions])
        rates = np.mean(confidences > 0), np.mean(confidences >= CONFIDENT)
        yield title, f"`{name}`", len(proteins), *map(percent, rates)


def holding_back(data: Path) -> Iterator[Sequence[object]]:
    rng, yeast = random.Random(0), labelled(data / "function" / "yeast")
    some = rng.sample([p.sequence for p in yeast.proteins if len(p.sequence) < SHORT], SAMPLE)
    inputs = {
        "yeast proteins": some,
        "the same, shuffled": ["M" + "".join(rng.sample(s[1:], len(s) - 1)) for s in some],
        "20 residues of each": [s[10:30] for s in some],
    }
    for title, sequences in inputs.items():
        yield from shares(title, sequences, "membrane", "function")

    domains = (own for _, own in profund.find_domains(yeast.proteins))
    found = [any(domain.family == KINASE for domain in own) for own in domains]
    kinases = np.flatnonzero(found)
    training, held = yeast.take(np.delete(kinases, np.s_[::4])), yeast.take(kinases[::4])
    labels = np.where(training.labels[:, yeast.classes.index(SIGNALLING)], "signalling", "other")
    model = replace(profund.train(training.proteins, labels, folds=0), name="kinases")
    yield from shares("held-out kinases", held.proteins, model)
    yield from shares("the rest of yeast", yeast.take(~np.array(found)).proteins, model)


def removing_domains(data: Path) -> Iterator[Sequence[object]]:
    """Mask a domain's residues with X, and predict again from scratch."""
    rng, yeast = random.Random(0), labelled(data / "function" / "yeast").proteins
    cases = []
    for protein, prediction in zip(yeast, profund.predict(yeast, "function"), strict=True):
        call = prediction.calls["function"]
        top, *rest = (call.breakdown and call.breakdown.votes) or [None]
        apart = [v for v in rest if not set(_residues(v.spans)) & set(_residues(top.spans))]
        if apart and len(protein.sequence) < 2 * SHORT:
            cases.append((protein, call.called[0], top, rng.choice(apart)))
    cases = rng.sample(cases, min(SAMPLE // 2, len(cases)))
    drops = []
    for which in (2, 3):
        after = profund.predict([_masked(case[0], case[which].spans) for case in cases], "function")
        chances = [{c.label: c.probability for c in p.calls["function"].ranking} for p in after]
        pairs = zip(cases, chances, strict=True)
        drops.append(np.array([c[1].probability - now.get(c[1].label, 0) for c, now in pairs]))
    yield (
        len(cases),
        *(f"{drop.mean():.2f}" for drop in drops),
        percent(np.mean(drops[0] > drops[1])),
    )


def back_ends(data: Path) -> Iterator[Sequence[object]]:
    yeast = labelled(data / "function" / "yeast").proteins
    bacterium = profund.read_proteins(BACTERIUM)
    rng = random.Random(0)
    some = [p for side in (yeast, bacterium) for p in rng.sample(side, 2 * SAMPLE)]
    runs = (
        profund.predict(some, BUILTIN_MODELS, evidence=False, runtime=Runtime(device=device))
        for device in ("cpu", "torch:cpu")
    )
    pairs = list(zip(*runs, strict=True))
    for name in BUILTIN_MODELS:
        calls = [(a.calls[name], b.calls[name]) for a, b in pairs]
        gaps = [
            abs(a.confidence - b.confidence) for a, b in calls if a.label and a.label == b.label
        ]
        same = np.mean([a.label == b.label for a, b in calls])
        yield f"`{name}`", len(some), percent(same), f"{np.mean(gaps):.4f}"


def class_shares(data: Path) -> Iterator[Sequence[object]]:
    proteomes = (
        profund.predict(file, "membrane", evidence=False)
        for file in (data / "yeast-proteome.faa.gz", BACTERIUM)
    )
    counts = [Counter(p.calls["membrane"].label or "no call" for p in each) for each in proteomes]
    for label, _ in counts[0].most_common():
        yield label, *(percent(count[label] / count.total()) for count in counts)


def _residues(spans: Sequence[tuple[int, int]]) -> Iterator[int]:
    return (place for start, end in spans for place in range(start - 1, end))


def _masked(protein: Protein, spans: Sequence[tuple[int, int]]) -> str:
    hidden = set(_residues(spans))
    return "".join("X" if i in hidden else letter for i, letter in enumerate(protein.sequence))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    table(
        "Holding back",
        ["input", "model", "proteins", "called", "at 0.8 or more"],
        holding_back(folder),
    )
    headings = ["proteins", "drop without the top domain", "without another", "top drops it more"]
    table("Removing a domain", headings, removing_domains(folder))
    table("Membrane types", ["call", "yeast", "bacterium"], class_shares(folder))
    headings = ["model", "proteins", "same best label", "mean change in its probability"]
    table("torch against the default back end", headings, back_ends(folder))
