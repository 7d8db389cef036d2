"""Both papers' comparisons: `python benchmarks/papers.py DATA [FOLDER]`.

Predictions for the unclassified yeast proteins, and the library of short segments, go to FOLDER.
"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import jackknife
from common import labelled, percent, table

import profund
from profund import Method
from profund.files.fasta import write_fasta
from profund.learners.base import Examples

SHORT = 60
"""SBASE-B held short segments. Those of CATH and Pfam up to this length stand in for it."""


def paper_b(data: Path) -> None:
    dataset, cath = (
        labelled(data / "membrane" / "chou-elrod"),
        data / "domains/cath-segments.faa.gz",
    )
    plain = {
        "`hamming`": Method("hamming"),
        "`euclidean`": Method("euclidean"),
        "`mahalanobis`": Method("mahalanobis"),
        "`covariant`, λ = 0": Method("covariant", lag=0),
        "`covariant`, λ = 20": Method("covariant"),
        "`svm`, `builtin`": Method("svm", binary=True, abstain=False),
        "`svm`, `builtin`, scored, abstaining": Method("svm"),
        "`complement`, `builtin`": Method("complement", binary=True),
    }
    segments = {
        "`svm`, CATH segments": Method("svm", cutoff="paper-b", abstain=False),
        "`complement`, CATH segments": Method("complement", cutoff="paper-b"),
    }

    def rows() -> Iterator[Sequence[str]]:
        for methods, library in ((plain, None), (segments, cath)):
            results = [
                profund.evaluate(
                    dataset if protocol == "independent" else dataset.only("train"),
                    method=list(methods.values()),
                    protocol=protocol,
                    library=library,
                ).results
                for protocol in ("resubstitution", "jackknife", "independent")
            ]
            for name, *tests in zip(methods, *results, strict=False):
                yield name, *(_with_coverage(test.metrics) for test in tests)

    table("Paper B", ["method", "resubstitution", "jackknife", "independent"], rows())

    train = dataset.only("train")
    features: Any = {k: profund.featurise(train.proteins, k).matrix for k in ("domains", "pseaac")}
    features["domains"].data[:] = 1
    races = jackknife.compare(
        Examples(features, train.labels, train.labels.argmax(axis=1)), folds=25
    )
    table(
        "Jackknives",
        [
            "method",
            "profund",
            "scikit-learn",
            "ratio",
            "calls unlike a refit",
            "unlike scikit-learn",
        ],
        (
            (
                *(r.method, f"{r.seconds:.2f} s", f"{r.loop_seconds:.0f} s", f"{r.speedup:.0f}"),
                *(
                    f"{n} of {r.sampled_folds}"
                    for n in (r.refit_disagreements, r.loop_disagreements)
                ),
            )
            for r in races
        ),
    )


def paper_a(data: Path, folder: Path) -> None:
    dataset, yeast = labelled(data / "function" / "yeast-20"), data / "function" / "yeast"
    cath, short = data / "domains" / "cath-segments.faa.gz", _short_segments(data, folder)
    runs: dict[str, dict[str, Any]] = {
        "`nearest`, CATH": {"method": Method("nearest", cutoff="sbase-a"), "library": cath},
        "`nearest`, short": {"method": Method("nearest", cutoff="sbase-b"), "library": short},
        "`nearest`, InterPro": {
            "method": Method("nearest", binary=True),
            "hits": yeast / "interpro.tsv",
        },
        "`nearest`, `builtin`": {"method": "nearest"},
        "`svm`, CATH": {"method": Method("svm", cutoff="sbase-a"), "library": cath},
        "`svm`, `builtin`": {"method": "svm"},
        "`simca`": {"method": "simca"},
    }
    metrics = {}
    for name, settings in runs.items():
        evaluation = profund.evaluate(dataset, protocol="jackknife", **settings)
        metrics[name] = evaluation.metrics
    metrics |= {f"`{r.method}`": r.metrics for r in evaluation.results if r.baseline}
    table(
        "Paper A",
        ["method", "coverage", "accuracy", "any tied", "classes tied"],
        (
            (
                name,
                *map(percent, (m.coverage, m.accuracy, m.accuracy_any_tied)),
                f"{m.mean_tied:.1f}",
            )
            for name, m in metrics.items()
        ),
    )
    shown = list(metrics)[:-2]
    table(
        "Paper A by class: accuracy (coverage) among its members",
        ["class", "members", *shown],
        (
            (
                *(label, evaluation.metrics.per_class[label].members),
                *(_with_coverage(metrics[name].per_class[label], digits=0) for name in shown),
            )
            for label in dataset.classes
        ),
    )

    names = list(runs)[:4]
    models = [
        replace(profund.train(labelled(yeast), folds=0, **runs[name]), name=f"nearest{number}")
        for number, name in enumerate(names)
        if "hits" not in runs[name]
    ]
    predictions = profund.predict(yeast / "unclassified.faa.gz", models)
    profund.write_predictions(predictions, folder / "unclassified.tsv")
    counts = [Counter(p.calls[model.name].label for p in predictions) for model in models]
    table(
        f"The {len(predictions):,} unclassified proteins: calls, and the commonest best labels",
        ["method", "called", "labels"],
        (
            (
                name,
                len(predictions) - count.pop(None, 0),
                ", ".join(f"{label} ({n})" for label, n in count.most_common(5)),
            )
            for name, count in zip((n for n in names if "hits" not in runs[n]), counts, strict=True)
        ),
    )


def _short_segments(data: Path, folder: Path) -> Path:
    seen: Counter[str] = Counter()
    with (folder / "short-segments.faa").open("wb") as stream:
        for name in ("cath-segments", "pfam-400-segments"):
            for segment in profund.read_proteins(data / "domains" / f"{name}.faa.gz"):
                if len(segment.sequence) <= SHORT:
                    seen[segment.description] += 1
                    write_fasta([segment] * (seen[segment.description] <= 10), stream)
    return Path(stream.name)


def _with_coverage(metrics: Any, digits: int = 1) -> str:
    if metrics.accuracy is None:
        return "no call"
    coverage = f" ({metrics.coverage:.{digits}%})" * (metrics.coverage < 1)
    return f"{metrics.accuracy:.{digits}%}{coverage}"


if __name__ == "__main__":
    paper_b(Path(sys.argv[1]))
    paper_a(Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else "."))
