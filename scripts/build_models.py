"""Train the built-in models: `python scripts/build_models.py DATA [NAME...]`.

They draw on domains and the embedding, so they hold no sequence and no table of labels.
"""

import logging
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import training_sets

from profund.features.toolbox import Toolbox
from profund.hierarchy import NONE
from profund.jobs.study import Study
from profund.learners.combined.predictor import CombinedPredictor
from profund.methods import Method
from profund.model import BUILTIN_MODELS, Model, builtin_path
from profund.runtime import Runtime

METHOD = Method(evidence=("domains", "embedding"))
PROTEOME = {
    "soluble": 0.70,
    "multipass": 0.17,
    "peripheral": 0.045,
    "type_I": 0.03,
    "type_II": 0.025,
    "lipid_anchor": 0.015,
    "type_IV": 0.006,
    "gpi_anchor": 0.005,
    "type_III": 0.004,
}
"""The class shares that `membrane` assumes: between those of a microbe and of an animal."""


def study(name: str, data: Path) -> Study:
    hierarchy = data / "function" / "goslim_generic.obo" if name == "function" else NONE
    dataset = getattr(training_sets, f"{name}_set")(data)
    return Study.prepare(dataset, [METHOD], Toolbox(), Runtime(progress=True), hierarchy=hierarchy)


def fit(name: str, examples: Study) -> Model:
    model = replace(examples.fit(), exemplars=None, name=name)
    if name != "membrane":
        return model
    assert isinstance(model.predictor, CombinedPredictor)
    calibration = model.predictor.calibration
    # Bayes' rule, for classes that are commoner or rarer in a proteome than in training.
    shift = np.log([PROTEOME[label] for label in model.classes] / calibration.prior)
    shifted = replace(calibration, biases=calibration.biases + shift)
    return replace(model, predictor=replace(model.predictor, calibration=shifted))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    for name in sys.argv[2:] or BUILTIN_MODELS:
        fit(name, study(name, Path(sys.argv[1]))).save(builtin_path(name))
