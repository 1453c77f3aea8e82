"""The one data type: integer codes inside, the user's own ids and labels at the edges."""

from .core import Answers, as_answers

__all__ = ["Answers", "as_answers"]
