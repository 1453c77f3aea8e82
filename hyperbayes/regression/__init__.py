"""Regression of a fitted variable on covariates, shared by `hb.workers` and `hb.questions`."""

from hyperbayes.regression.design import Contrasts
from hyperbayes.regression.meta import regress_variable

__all__ = ["Contrasts", "regress_variable"]
