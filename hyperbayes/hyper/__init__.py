"""Hyper questions: the transform and its decoding."""

from hyperbayes.hyper.questions import HyperQuestions
from hyperbayes.hyper.tuples import Tuples

__all__ = ["HyperQuestions", "Tuples"]
