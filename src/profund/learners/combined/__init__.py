"""profund's own learner: kernel ridge regression on a weighted sum of kernels, calibrated."""

from profund.learners.combined.learner import EVIDENCE, Combined

__all__ = ["EVIDENCE", "Combined"]
