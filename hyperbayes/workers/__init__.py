"""Who is an expert? Ranks, rater tables, flags and regression, from any fit."""

from hyperbayes.workers.covariates import regress
from hyperbayes.workers.dependence import copying
from hyperbayes.workers.ranking import better, hire, rank_probabilities, ranks
from hyperbayes.workers.raters import against_gold, confusion, prevalence, sensitivity
from hyperbayes.workers.suspects import flags

__all__ = [
    "against_gold",
    "better",
    "confusion",
    "copying",
    "flags",
    "hire",
    "prevalence",
    "rank_probabilities",
    "ranks",
    "regress",
    "sensitivity",
]
