"""The built-in models on held-out clusters: `python benchmarks/builtin_models.py DATA [NAME...]`.

Each is trained again without a fifth of its clusters at a time. `function` needs DIAMOND and
`cafaeval`.
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import THREADS, percent, run, table

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))

import build_models
import swissprot

from profund import Dataset, Protein
from profund.arrays import Floats, Ints
from profund.evaluation.metrics import measure
from profund.evaluation.splits import assign_folds, nearest_identity
from profund.features.table import select
from profund.files.fasta import write_fasta
from profund.jobs.study import Study
from profund.learners.base import Scores
from profund.learners.calls import best_class
from profund.model import BUILTIN_MODELS

# The source has no taxonomy, but some GO terms give the kingdom away. The first that fits counts.
KINGDOM_TERMS = {
    "viruses": {"GO:0019012", "GO:0033643", "GO:0016032"},
    "eukaryotes": {"GO:0043231", "GO:0012505", "GO:0031090", "GO:0007275", "GO:0004930"},
    "prokaryotes": {
        *("GO:0042597", "GO:0009279", "GO:0009288", "GO:0009252", "GO:0009103"),
        *("GO:0009401", "GO:0030435", "GO:0009432", "GO:0015948", "GO:0009236"),
    },
}
FOLDS_TESTED = {"membrane": 5, "yeast": 5, "function": 1}
"""Of five. Calibration error is mostly noise in under a few thousand proteins."""
OFF_THE_MEMBRANE = ("soluble", "peripheral")


def subset(study: Study, rows: Ints) -> Study:
    entries = [replace(e, features=select(e.features, rows, training=rows)) for e in study.entries]
    clustering = replace(study.clustering, numbers=study.clustering.numbers[rows])
    return replace(study, dataset=study.dataset.take(rows), entries=entries, clustering=clustering)


def kingdoms(proteins: Sequence[Protein]) -> Iterator[str]:
    ancestors, own = swissprot.ancestors(), swissprot.annotations("BPO", "CCO", "MFO")
    for protein in proteins:
        source, _, accession = protein.id.rpartition("/")
        terms = set().union(*(ancestors.get(term, ()) for term in own.get(accession, ())))
        fitting = (name for name, telling in KINGDOM_TERMS.items() if terms & telling)
        yield "eukaryotes" if source == "human" else next(fitting, "unknown")


def report(name: str, data: Path) -> None:
    study = build_models.study(name, data)
    folds = assign_folds(study.clustering.numbers, study.dataset.labels, 5)
    parts = []
    for fold in range(FOLDS_TESTED[name]):
        own, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        model = build_models.fit(name, subset(study, rest))
        features = select(study.entries[0].features, own, training=rest)
        parts.append((own, model.predictor.score(features)))
    held = np.flatnonzero(folds < FOLDS_TESTED[name])
    scores, tested = Scores.gather(parts), study.dataset.take(held)
    identity = nearest_identity(study.identity, folds)[held]
    print(f"\n## {name}: {len(study.dataset):,} proteins, {study.clustering.describe()}")
    print(f"{np.mean(identity > 0.3):.1%} of those held out are over 30% identical to another")

    def figures(rows: Ints) -> Sequence[object]:
        best = None if scores.best is None else scores.best[rows]
        part = Scores(scores.values[rows], scores.reasons[rows], best=best)
        m = measure(
            part, tested.labels[rows], model.names, calibrated=True, multilabel=model.multilabel
        )
        return (
            m,
            len(rows),
            *map(percent, (m.coverage, m.accuracy)),
            f"{m.fmax:.3f}",
            f"{m.ece:.3f}",
        )

    everyone, origin = np.arange(len(held)), np.array(list(kingdoms(tested.proteins)))
    groups = {"all": everyone} | {k: everyone[origin == k] for k in np.unique(origin)}
    if name == "membrane":
        embedded = ~np.isin(model.classes, OFF_THE_MEMBRANE)
        groups["transmembrane and anchored"] = everyone[tested.labels[:, embedded].any(axis=1)]
        # Drawn again with a proteome's class shares, for which the probabilities are meant.
        shares = np.array([build_models.PROTEOME[label] for label in model.classes])
        chances = tested.labels @ (shares / tested.labels.sum(axis=0))
        groups["in a proteome's shares"] = np.random.default_rng(0).choice(
            everyone, 10_000, p=chances
        )
        _against_soluble(scores, tested, groups)
        rows = np.intersect1d(groups["transmembrane and anchored"], everyone[scores.covered])
        among = tested.labels[rows, (scores.values[rows] * embedded).argmax(axis=1)].mean()
        print(f"\nChoosing only among the transmembrane and anchored types: {among:.1%}")
    headings = ["held out", "proteins", "coverage", "accuracy", "Fmax", "ECE"]
    table(name, headings, ((group, *figures(rows)[1:]) for group, rows in groups.items()))
    table(
        "By class",
        ["class", "held out", "precision", "recall"],
        (
            (label, c.members, percent(c.precision), percent(c.recall))
            for label, c in sorted(
                figures(everyone)[0].per_class.items(), key=lambda x: -x[1].members
            )
        ),
    )
    if name == "function":
        values = scores.values * scores.covered[:, None]
        _against_transfer(values, study.dataset.take(rest), tested, data)


def _against_soluble(scores: Scores, tested: Dataset, groups: dict[str, Ints]) -> None:
    soluble = tested.classes.index("soluble")
    right = (best_class(scores) == soluble) == tested.labels[:, soluble]
    rows = ((group, percent(right[r][scores.covered[r]].mean())) for group, r in groups.items())
    table("Membrane against soluble", ["held out", "accuracy"], rows)


def _against_transfer(values: Floats, training: Dataset, tested: Dataset, data: Path) -> None:
    from cafaeval.evaluation import cafa_eval

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for name, dataset in (("training", training), ("tested", tested)):
            with (work / f"{name}.faa").open("wb") as stream:
                write_fasta((replace(p, id=str(i)) for i, p in enumerate(dataset.proteins)), stream)
        run(
            *("diamond", "blastp", "-q", work / "tested.faa", "-d", work / "training.faa", "-k", 1),
            *("--very-sensitive", "-o", work / "hits", "-p", THREADS),
        )
        queries, targets = np.loadtxt(work / "hits", int, usecols=(0, 1)).T
        transferred = np.zeros(values.shape)
        transferred[queries] = training.labels[targets]
        frequencies = np.broadcast_to(training.labels.mean(axis=0), values.shape)

        def write(path: Path, matrix: Floats) -> None:
            path.parent.mkdir(exist_ok=True)
            cells = zip(*np.nonzero(matrix >= 0.01), strict=True)
            path.write_text(
                "".join(f"{r}\t{tested.classes[c]}\t{matrix[r, c]:.3f}\n" for r, c in cells)
            )

        write(work / "truth.tsv", tested.labels.astype(float))
        for name, matrix in (
            ("profund", values),
            ("DIAMOND", transferred),
            ("frequency", frequencies),
        ):
            write(work / "predictions" / name, matrix)
        files = data / "function" / "goslim_generic.obo", work / "predictions", work / "truth.tsv"
        best = cafa_eval(*map(str, files), no_orphans=True, n_cpu=1)[1]["f"].reset_index()
    rows = ((row.filename, row.ns, f"{row.f:.3f}") for row in best.itertuples())
    table("Fmax by cafaeval, without the roots", ["method", "aspect", "Fmax"], rows)


if __name__ == "__main__":
    for name in sys.argv[2:] or BUILTIN_MODELS:
        report(name, Path(sys.argv[1]))
