"""Plots of fits, checks and comparisons. Each draws on `ax`, or on a new figure, and returns the axes."""

from hyperbayes.plot.heat import confusion
from hyperbayes.plot.matrix import answers
from hyperbayes.plot.predictive import check, patterns
from hyperbayes.plot.ranking import questions, workers
from hyperbayes.plot.scores import calibration, comparison

__all__ = ["answers", "calibration", "check", "comparison", "confusion", "patterns", "questions", "workers"]
