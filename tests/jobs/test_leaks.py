"""Changing a held-out protein's label changes nothing about its own score."""

from dataclasses import replace

import numpy as np
import pytest
from toy import CLASSES

import profund
from profund.evaluation import protocols
from profund.methods import METHODS

CODES = dict(zip(CLASSES, ("1.1.1", "1.2.1", "2.1.1"), strict=True))
ROW = 40  # a test row


@pytest.mark.parametrize("hierarchy", ["none", "dotted"])
@pytest.mark.parametrize("protocol", ["clusters", "jackknife", "independent"])
def test_a_protein_is_scored_without_its_label(toy, monkeypatch, protocol, hierarchy):
    # Labels only balance the folds. Holding those still lets scores be compared exactly.
    monkeypatch.setattr(protocols, "assign_folds", lambda clusters, _, folds: clusters % folds)
    dataset = profund.read_dataset(toy.sequences, toy.folder / "single.tsv")
    dataset = replace(dataset, classes=tuple(CODES[name] for name in dataset.classes))
    changed = dataset.labels.copy()
    changed[ROW] = np.roll(changed[ROW], 1)
    settings = {"method": list(METHODS), "protocol": protocol, "hierarchy": hierarchy, "folds": 2}
    before, after = (
        profund.evaluate(replace(dataset, labels=labels), **settings, **toy.tools)
        for labels in (dataset.labels, changed)
    )
    row = before.ids.index(dataset.proteins[ROW].id)
    for one, other in zip(before.results, after.results, strict=True):
        old, new = one.scores, other.scores
        # The fast jackknives take a protein back out of sums, and the SVM's has a tolerance.
        tolerance = 1e-5 if protocol == "jackknife" else 0
        np.testing.assert_allclose(
            old.values[row], new.values[row], tolerance, tolerance, err_msg=one.method
        )
        assert old.reasons[row] == new.reasons[row]
        assert hierarchy == "none" or old.best[row] == new.best[row]
    moved = not np.allclose(before.results[0].scores.values, after.results[0].scores.values)
    assert moved == (protocol != "independent")
