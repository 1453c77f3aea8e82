"""The largest data that is accepted, and the wording that every refusal shares."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

import numpy as np

MAX_ANSWERS = 100_000_000
"""Answers, or cells of a wide table once `count=` has expanded it."""
MAX_CHOICES = 5_000
"""Classes shared by all questions, or choices of one question."""
MAX_LABELS = 2_000_000
"""Distinct labels, when each question has its own."""
MAX_SLOTS = 200_000_000
"""(question, choice) pairs: a fit holds a probability for each."""
MAX_COUNTED_QUESTIONS = 5_000_000
"""Questions that `count=` may expand a table into."""


def few(values: Iterable[object], limit: int = 5) -> str:
    """The first values, on one line and each cut short, for a message.

    >>> few(range(100), 3)
    '0, 1, 2, ...'
    """
    first = [repr(v.item() if isinstance(v, np.generic) else v) for v in islice(values, limit + 1)]
    shown = [text if len(text) <= 60 else f"{text[:56]}...{text[-1]}" for text in first[:limit]]
    return ", ".join(shown + ["..."] * (len(first) > limit))


def counted(n: int, noun: str) -> str:
    """
    >>> counted(1, "answer"), counted(1200, "answer")
    ('1 answer', '1,200 answers')
    """
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
