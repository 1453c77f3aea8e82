"""Can I trust this model? Predictive checks, leave-one-out scores, prior sensitivity and agreement."""

from hyperbayes.checks.answer_patterns import patterns
from hyperbayes.checks.coefficients import agreement
from hyperbayes.checks.groups import idata, log_likelihood
from hyperbayes.checks.predictive import PredictiveCheck, posterior_predictive, prior_predictive
from hyperbayes.checks.scores import loo, rank
from hyperbayes.checks.sensitivity import prior_sensitivity

__all__ = [
    "PredictiveCheck",
    "agreement",
    "idata",
    "log_likelihood",
    "loo",
    "patterns",
    "posterior_predictive",
    "prior_predictive",
    "prior_sensitivity",
    "rank",
]
