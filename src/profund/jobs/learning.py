"""Training and evaluating."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from profund.dataset import Dataset
from profund.errors import DataError, UsageError
from profund.evaluation import protocols
from profund.evaluation.protocols import FOLDS, IDENTITY
from profund.evaluation.results import Evaluation
from profund.features.toolbox import Toolbox
from profund.files.labels import LabelSource, read_dataset
from profund.files.sources import ProteinSource
from profund.files.streams import FilePath
from profund.hierarchy import AUTO
from profund.jobs.study import Study
from profund.methods import Method
from profund.model import Model
from profund.runtime import DEFAULT_RUNTIME, Runtime

logger = logging.getLogger(__name__)


def train(
    proteins: ProteinSource | Dataset,
    labels: LabelSource | None = None,
    *,
    method: str | Method = "combined",
    library: FilePath | None = None,
    hits: FilePath | None = None,
    encoder: FilePath | None = None,
    hierarchy: FilePath = AUTO,
    identity: float = IDENTITY,
    folds: int = FOLDS,
    exhaustive: bool = False,
    runtime: Runtime = DEFAULT_RUNTIME,
) -> Model:
    """Learn a labelling from examples.

    The model's `evaluation` is by cross-validation in which proteins over `identity` percent stay
    together. `folds=0` skips that, and takes a sixth of the time once features are cached.
    """
    protocols.check_limits(identity, folds or FOLDS)
    study = Study.prepare(
        as_dataset(proteins, labels),
        [Method.of(method)],
        Toolbox(library, hits, encoder, exhaustive, runtime.threads, runtime.device),
        runtime,
        hierarchy=hierarchy,
        identity=identity,
        folds=folds or FOLDS,
    )
    if folds and not study.clustering.numbers.any():
        logger.warning("the proteins are all nearly identical, so nothing can be held out")
    elif folds:
        evaluation = study.evaluate("clusters")
        return replace(study.fit(), validation=evaluation.summary(), evaluation=evaluation)
    return study.fit()


def evaluate(
    proteins: ProteinSource | Dataset,
    labels: LabelSource | None = None,
    *,
    method: str | Method | Sequence[str | Method] = "combined",
    protocol: str = "clusters",
    library: FilePath | None = None,
    hits: FilePath | None = None,
    encoder: FilePath | None = None,
    hierarchy: FilePath = AUTO,
    identity: float = IDENTITY,
    folds: int = FOLDS,
    exhaustive: bool = False,
    runtime: Runtime = DEFAULT_RUNTIME,
) -> Evaluation:
    """Test one or several methods beside the baselines, under one of `PROTOCOLS`."""
    methods = [Method.of(m) for m in ([method] if isinstance(method, str | Method) else method)]
    if not methods:
        raise UsageError("there is no method to evaluate")
    dataset = as_dataset(proteins, labels)
    protocols.check(protocol, dataset, identity, folds)
    for each in methods if protocol == "jackknife" else ():
        each.learner().check_jackknife(len(dataset))
    toolbox = Toolbox(library, hits, encoder, exhaustive, runtime.threads, runtime.device)
    study = Study.prepare(
        dataset, methods, toolbox, runtime, hierarchy=hierarchy, identity=identity, folds=folds
    )
    return study.evaluate(protocol)


def as_dataset(proteins: ProteinSource | Dataset, labels: LabelSource | None) -> Dataset:
    if not isinstance(proteins, Dataset):
        return read_dataset(proteins, labels)
    if labels is not None:
        raise UsageError("a Dataset brings its own labels")
    if np.count_nonzero(proteins.labels.any(axis=0)) < 2:
        raise DataError("the proteins are in fewer than two classes")
    return proteins
