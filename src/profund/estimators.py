"""profund as scikit-learn estimators. `X` holds sequences, or any other source of proteins."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted

from profund.arrays import Array, Bools, Floats, Ints, Sparse
from profund.dataset import Dataset
from profund.errors import DataError
from profund.evaluation.protocols import FOLDS, IDENTITY
from profund.features.recipe import Representation
from profund.features.toolbox import Toolbox
from profund.files.sources import require_proteins
from profund.files.streams import FilePath
from profund.hierarchy import NONE
from profund.jobs import describing, learning, separating
from profund.jobs.computing import compute_features
from profund.learners.base import Scores
from profund.learners.calls import called
from profund.methods import Method
from profund.proteins import Protein
from profund.runtime import DEFAULT_RUNTIME, Runtime


class FeatureExtractor(TransformerMixin, BaseEstimator):
    """Proteins to a matrix of one kind, as `profund.featurise` makes it."""

    def __init__(
        self,
        kind: str = "embedding",
        *,
        representation: Representation | None = None,
        library: FilePath | None = None,
        hits: FilePath | None = None,
        encoder: FilePath | None = None,
        runtime: Runtime = DEFAULT_RUNTIME,
    ) -> None:
        self.kind = kind
        self.representation = representation
        self.library = library
        self.hits = hits
        self.encoder = encoder
        self.runtime = runtime

    def fit(self, X: Any, y: object = None) -> Self:
        kinds = [describing.known_kind(self.kind)]
        settings = self.representation or Representation()
        featuriser = _toolbox(self).for_training(kinds, settings, _proteins(X))
        self.recipe_, self.columns_ = featuriser.recipe, tuple(featuriser.columns(kinds[0]))
        return self

    def transform(self, X: Any) -> Floats | Sparse:
        check_is_fitted(self)
        featuriser = _toolbox(self).for_recipe(self.recipe_, "the extractor")
        return describing.describe(featuriser, _proteins(X), self.runtime).matrix

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self)
        return np.array(self.columns_, object)


class Classifier(ClassifierMixin, BaseEstimator):
    """Any of profund's methods. `y` holds a label for each protein, or an indicator matrix.

    scikit-learn has no notion of no call, so `predict` always gives the best class, or the
    commonest if all are ruled out. `no_call_reasons` says where profund itself would hold back.
    """

    def __init__(
        self,
        method: str | Method = "combined",
        *,
        library: FilePath | None = None,
        hits: FilePath | None = None,
        encoder: FilePath | None = None,
        runtime: Runtime = DEFAULT_RUNTIME,
    ) -> None:
        self.method = method
        self.library = library
        self.hits = hits
        self.encoder = encoder
        self.runtime = runtime

    def fit(self, X: Any, y: Any) -> Self:
        targets = _targets(y)
        self.classes_, dataset = _dataset(X, targets)
        self.indicators_, self.commonest_ = targets.ndim == 2, dataset.labels.sum(axis=0).argmax()
        judged = np.array([not protein.problem for protein in dataset.proteins])
        self.model_ = learning.train(
            dataset.take(judged & dataset.labels.any(axis=1)),
            method=self.method,
            library=self.library,
            hits=self.hits,
            encoder=self.encoder,
            hierarchy=NONE,
            folds=0,
            runtime=self.runtime,
        )
        return self

    def predict(self, X: Any) -> Array:
        values = self._scores(X).values
        values[np.isneginf(values).all(axis=1), self.commonest_] = 0
        model = self.model_
        calls = called(Scores.of(values), calibrated=model.calibrated, multilabel=model.multilabel)
        return calls.astype(int) if self.indicators_ else self.classes_[calls.argmax(axis=1)]

    @available_if(lambda self: Method.of(self.method).learner().calibrated)
    def predict_proba(self, X: Any) -> Floats:
        return self._scores(X).values

    def no_call_reasons(self, X: Any) -> Array:
        """For each protein, why `profund.predict` would make no call, or ""."""
        proteins = _proteins(X)
        reasons = zip(proteins, self._scores(proteins).reasons, strict=True)
        return np.array([protein.problem or reason for protein, reason in reasons], object)

    def _scores(self, X: Any) -> Scores:
        check_is_fitted(self)
        featuriser = _toolbox(self).for_recipe(self.model_.recipe, "the classifier")
        (features,) = compute_features([featuriser], _proteins(X), self.runtime)
        return self.model_.predictor.score(features)


class HomologyKFold(BaseCrossValidator):
    """Class-balanced folds in which proteins over `identity` percent stay together."""

    def __init__(
        self,
        n_splits: int = FOLDS,
        *,
        identity: float = IDENTITY,
        runtime: Runtime = DEFAULT_RUNTIME,
    ) -> None:
        self.n_splits = n_splits
        self.identity = identity
        self.runtime = runtime

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        return self.n_splits

    def _iter_test_indices(self, X: Any, y: Any = None, groups: object = None) -> Iterator[Ints]:
        classed = y is not None and not type_of_target(y).startswith("continuous")
        source = _dataset(X, _targets(y))[1] if classed else _proteins(X)
        folds = separating.split(
            source, identity=self.identity, folds=self.n_splits, runtime=self.runtime
        ).folds
        return (np.flatnonzero(folds == fold) for fold in range(self.n_splits))


def _toolbox(estimator: FeatureExtractor | Classifier) -> Toolbox:
    runtime = estimator.runtime
    named = estimator.library, estimator.hits, estimator.encoder
    return Toolbox(*named, threads=runtime.threads, device=runtime.device)


def _proteins(X: Any) -> list[Protein]:
    if len(getattr(X, "shape", ())) == 2:
        if X.shape[1] != 1:
            raise DataError(f"expected one column of sequences, found {X.shape[1]} columns")
        X = np.asarray(X)[:, 0]
    return require_proteins(X)


def _targets(y: Any) -> Array:
    """Labels as a vector, or as an indicator matrix."""
    targets = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if targets.shape[1:] == (1,):
        targets = targets[:, 0]
    check_classification_targets(targets)
    if targets.ndim == 2 and not np.isin(targets, (0, 1)).all():
        raise DataError("the labels: a matrix must hold only 0 and 1, with a column for each class")
    return targets


def _dataset(X: Any, targets: Array) -> tuple[Array, Dataset]:
    proteins = tuple(_proteins(X))
    if len(targets) != len(proteins):
        raise DataError(f"the labels: {len(targets):,} given for {len(proteins):,} proteins")
    classes = np.arange(targets.shape[1]) if targets.ndim == 2 else np.unique(targets)
    labels: Bools = targets != 0 if targets.ndim == 2 else targets[:, None] == classes
    return classes, Dataset(proteins, tuple(map(str, classes)), labels)
