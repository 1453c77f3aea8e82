"""Public data sets: the six quizzes of the hyper-question paper and the standard crowd benchmarks."""

from .catalogue import CROWDS, QUIZZES, Dataset, available, load
from .download import fetch

__all__ = ["CROWDS", "QUIZZES", "Dataset", "available", "fetch", "load"]
