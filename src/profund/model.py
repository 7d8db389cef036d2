"""A trained model, and its file."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

from scipy import sparse

from profund.arrays import Sparse
from profund.dataset import Dataset
from profund.errors import DataError
from profund.evaluation.results import Evaluation
from profund.features.recipe import Recipe, Representation, Stamp
from profund.files.archive import Format
from profund.files.streams import FilePath, atomic_output
from profund.files.zips import check_zip_name
from profund.folders import BUNDLED
from profund.learners import (
    best_hit,
    centroid,
    complement,
    covariant,
    hierarchical,
    kernels,
    nearest,
    simca,
    svm,
)
from profund.learners.base import Predictor
from profund.learners.combined import calibration, kernel, predictor, scope, views
from profund.methods import Method

BUILTIN_MODELS = ("membrane", "function", "yeast")
DEFAULT_MODELS = ("membrane", "function")


@dataclass(frozen=True)
class Exemplars:
    """The training proteins, to name as evidence."""

    ids: tuple[str, ...]
    labels: Sparse

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(tuple(p.id for p in dataset.proteins), sparse.csr_array(dataset.labels))


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    method: Method
    classes: tuple[str, ...]
    names: tuple[str, ...]
    """What each class is shown as: its name in an ontology, or else itself."""
    multilabel: bool
    recipe: Recipe
    predictor: Predictor
    exemplars: Exemplars | None
    validation: str = ""
    """Its cross-validated figures, in words."""
    evaluation: Evaluation | None = None
    """The same in full, which is not saved."""
    name: str = "model"
    """The heading of its columns. A loaded model takes it from its file."""

    def __post_init__(self) -> None:
        if len(self.classes) != len(self.names) or not isinstance(self.predictor, Predictor):
            raise ValueError("the model's parts do not fit together")

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {self.method.name}, {len(self.classes)} classes>"

    @property
    def calibrated(self) -> bool:
        """Whether it gives probabilities."""
        return self.method.learner().calibrated

    def save(self, path: FilePath) -> None:
        check_zip_name(path)
        with atomic_output(path) as stream:
            MODEL_FORMAT.write(stream, replace(self, evaluation=None, name=Model.name))


MODEL_FORMAT = Format(
    "model",
    2,
    [
        *(Model, Exemplars, Method, Recipe, Representation, Stamp),
        *(predictor.CombinedPredictor, views.View, kernel.Weights),
        *(calibration.Calibration, scope.Scope, hierarchical.HierarchicalPredictor),
        *(nearest.NearestPredictor, best_hit.BestHitPredictor, svm.SvmPredictor, kernels.Kernel),
        *(covariant.CovariantPredictor, centroid.CentroidPredictor),
        *(simca.SimcaPredictor, simca.ClassModel, complement.ComplementPredictor),
    ],
)


def builtin_path(name: str) -> Path:
    return BUNDLED / f"{name}.model"


def load_model(source: FilePath) -> Model:
    """A built-in model by name, or one from a file."""
    path = builtin_path(str(source)) if source in BUILTIN_MODELS else Path(source)
    if not path.exists():
        raise DataError(
            f"{source}: no such file, nor a built-in model ({', '.join(BUILTIN_MODELS)})"
        )
    return (_read_once if source in BUILTIN_MODELS else _read)(path)


def _read(path: Path) -> Model:
    return replace(MODEL_FORMAT.read(path, Model), name=path.stem)


_read_once = cache(_read)
