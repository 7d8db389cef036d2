"""`combined` on the published benchmarks: `python benchmarks/accuracy.py DATA [ablation]`.

The ablation is by jackknife. It compares encoders on the shorter proteins, since 150M is slow.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from common import labelled, percent, table

import profund
from profund import Dataset, Method
from profund.features.table import Kind

TESTS = (
    ("membrane/chou-elrod", "independent"),
    ("membrane/chou-elrod", "jackknife"),
    ("membrane/memtype-2l", "independent"),
    ("membrane/memtype-2l", "clusters"),
    ("function/yeast-20", "jackknife"),
    ("function/yeast-20", "clusters"),
    ("function/seq-fun", "independent"),
)
SHORT = 450
ABLATIONS: Sequence[tuple[Kind, ...]] = (
    ("domains",),
    ("homologues",),
    ("embedding",),
    ("embedding", "homologues"),
    ("embedding", "domains"),
)


def records(data: Path) -> Iterator[Sequence[str]]:
    for name, protocol in TESTS:
        dataset = labelled(data / name)
        if dataset.splits and protocol != "independent":
            dataset = dataset.only("train")
        results = profund.evaluate(dataset, protocol=protocol).results
        ours, best_hit = results[0].metrics, results[1].metrics
        rates = ours.coverage, ours.accuracy, ours.accuracy_surest_79, best_hit.accuracy
        others = ours.macro_f1, ours.micro_auprc, ours.ece
        yield f"`{Path(name).name}`", protocol, *map(percent, rates), *(f"{x:.3f}" for x in others)


def _jackknife(
    dataset: Dataset, kinds: Sequence[tuple[Kind, ...]], encoder: str = "35M"
) -> Iterator[Sequence[str]]:
    methods = [Method(evidence=evidence) for evidence in kinds]
    evaluation = profund.evaluate(dataset, method=methods, protocol="jackknife", encoder=encoder)
    for evidence, result in zip(kinds, evaluation.results, strict=False):
        metrics = result.metrics
        rates = map(percent, (metrics.coverage, metrics.accuracy))
        yield (
            f"{len(dataset):,}",
            ", ".join(evidence),
            encoder,
            *rates,
            f"{metrics.micro_auprc:.3f}",
        )


def ablation(data: Path) -> Iterator[Sequence[str]]:
    dataset = labelled(data / "function" / "yeast-20")
    yield from _jackknife(dataset, ABLATIONS)
    short = dataset.take(np.array([len(p.sequence) <= SHORT for p in dataset.proteins]))
    for encoder in ("8M", "35M", "150M"):
        yield from _jackknife(short, [("embedding",), Method.evidence], encoder)


if __name__ == "__main__":
    if sys.argv[2:]:
        headings = "proteins", "evidence", "encoder", "coverage", "accuracy", "micro AUPRC"
        table("yeast-20", headings, ablation(Path(sys.argv[1])))
    else:
        figures = "coverage", "accuracy", "surest 79%", "best hit", "macro-F1", "micro AUPRC", "ECE"
        table("combined", ["data", "test", *figures], records(Path(sys.argv[1])))
