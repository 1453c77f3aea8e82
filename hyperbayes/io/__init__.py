"""Reading answers and true labels from files as people really have them."""

from .reader import read_answers
from .truth import read_truth

__all__ = ["read_answers", "read_truth"]
