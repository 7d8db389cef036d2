import numpy as np
import pytest

from profund.learners.base import Scores
from profund.learners.calls import best_class, called

SCORES = Scores(
    np.array([[0.1, 0.4, 0.4], [0.5, 0.2, 0.9], [0.9, 0.9, 0.9]]),
    np.array(["", "", "too short"], object),
)


def test_the_first_tied_class_is_best():
    assert best_class(SCORES).tolist() == [1, 2, -1]


@pytest.mark.parametrize(
    ("calibrated", "multilabel", "expected"),
    [
        (False, False, [[1], [2], []]),
        (True, False, [[1], [2], []]),
        (False, True, [[1, 2], [2], []]),
        (True, True, [[1], [0, 2], []]),
    ],
)
def test_called_classes(calibrated, multilabel, expected):
    calls = called(SCORES, calibrated=calibrated, multilabel=multilabel)
    assert [np.flatnonzero(row).tolist() for row in calls] == expected
