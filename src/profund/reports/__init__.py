"""Results as single HTML files that work offline."""

from profund.reports.evaluation import write_evaluation_report
from profund.reports.predictions import PredictionReport

__all__ = ["PredictionReport", "write_evaluation_report"]
