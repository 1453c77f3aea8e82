"""Which questions are hard or doubtful? Difficulty and discrimination themselves are in `fit.questions`."""

from hyperbayes.questions.covariates import regress
from hyperbayes.questions.information import ask_again
from hyperbayes.questions.reasons import explain, overruled

__all__ = ["ask_again", "explain", "overruled", "regress"]
