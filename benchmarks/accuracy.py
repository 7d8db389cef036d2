"""`combined` on the published benchmarks: `python benchmarks/accuracy.py DATA [ablation [SIZE]]`.

The ablation is by jackknife within the training rows, with an encoder of any SIZE.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from common import labelled, percent, table

import profund
from profund import Method

TESTS = (
    ("membrane/chou-elrod", "independent"),
    ("membrane/chou-elrod", "jackknife"),
    ("membrane/memtype-2l", "independent"),
    ("membrane/memtype-2l", "clusters"),
    ("function/yeast-20", "jackknife"),
    ("function/yeast-20", "clusters"),
    ("function/seq-fun", "independent"),
)
ABLATIONS = (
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


def ablation(data: Path, encoder: str | None) -> Iterator[Sequence[str]]:
    kinds = ABLATIONS if encoder is None else [("embedding",), Method.evidence]
    methods = [Method(evidence=evidence) for evidence in kinds]
    dataset = labelled(data / "function" / "yeast-20")
    evaluation = profund.evaluate(dataset, method=methods, protocol="jackknife", encoder=encoder)
    for evidence, result in zip(kinds, evaluation.results, strict=False):
        metrics = result.metrics
        rates = map(percent, (metrics.coverage, metrics.accuracy))
        yield ", ".join(evidence), encoder or "35M", *rates, f"{metrics.micro_auprc:.3f}"


if __name__ == "__main__":
    if sys.argv[2:]:
        rows = ablation(Path(sys.argv[1]), next(iter(sys.argv[3:]), None))
        table("yeast-20", ["evidence", "encoder", "coverage", "accuracy", "micro AUPRC"], rows)
    else:
        figures = "coverage", "accuracy", "surest 79%", "best hit", "macro-F1", "micro AUPRC", "ECE"
        table("combined", ["data", "test", *figures], records(Path(sys.argv[1])))
