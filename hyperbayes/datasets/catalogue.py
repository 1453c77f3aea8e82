"""The data sets, their credits, and how each is read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

import pandas as pd

from ..answers import Answers
from .download import fetch


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Answers together with what is known about them."""

    name: str
    answers: Answers
    truth: pd.Series | None = None
    """True labels by question. They may cover only some questions, and no fit sees them."""
    citation: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The values that generated a simulated data set."""

    def __repr__(self) -> str:
        known = "no truth" if self.truth is None else f"truth for {len(self.truth):,} questions"
        return "\n".join(filter(None, [f"Dataset {self.name!r}, with {known}", repr(self.answers), self.citation]))


_QUIZ_CREDIT = (
    "Answered by Lancers workers. Li, Baba and Kashima (2017), Hyper Questions: Unsupervised Targeting of a "
    "Few Experts in Crowdsourcing, CIKM; released with Li (2024) under CC BY 4.0."
)
_CROWD_CREDIT = (
    "Labelled by crowd workers. Collected by Li, Rubinstein and Cohn (2019), Truth Inference at Scale, WWW; "
    "the collection is under the MIT licence."
)
_QUIZ_CHOICES = {"chinese": 5, "english": 5, "it": 4, "medicine": 4, "pokemon": 6, "science": 5}

QUIZZES = tuple(_QUIZ_CHOICES)
CROWDS = ("bluebird", "dog", "face", "polarity", "product", "rte", "trec", "weather", "web", "zencrowd")

_CITATIONS = {
    **dict.fromkeys(QUIZZES, _QUIZ_CREDIT),
    **dict.fromkeys(CROWDS, _CROWD_CREDIT),
    "facts": f"From CrowdScale 2013. {_CROWD_CREDIT}",
    "anaesthesia": "Rated by anaesthetists. Dawid and Skene (1979), as in the R package rater (GPL-2).",
    "caries": "Rated by dentists. Espeland and Handelman (1989), as in the R package rater (GPL-2).",
}
_WITHOUT_TRUTH = ("anaesthesia", "caries")


def available() -> pd.DataFrame:
    """A row for each data set that `load` knows. Nothing is downloaded.

    >>> available().loc["dog", "kind"]
    'crowd'
    """
    names = pd.Index(list(_CITATIONS), name="name")
    kinds = ["quiz" if name in QUIZZES else "crowd" if name in CROWDS else "other" for name in names]
    public = ~names.isin(_WITHOUT_TRUTH)
    return pd.DataFrame(
        {"kind": kinds, "truth": public, "download": public, "citation": list(_CITATIONS.values())},
        index=names,
    )


def load(name: str) -> Dataset:
    """A data set by name, from the folder HYPERBAYES_DATA or else downloaded once and cached."""
    key = str(name).lower()
    if key not in _CITATIONS:
        raise ValueError(f"There is no data set {name!r}. Choose from {', '.join(_CITATIONS)}.")
    if key in QUIZZES:
        answers = _quiz(key)
    elif key == "caries":
        answers = Answers.from_wide(pd.read_csv(fetch("crowd/caries/patterns.csv")), count="n")
    else:
        answers = Answers.from_long(pd.read_csv(fetch(f"crowd/{key}/label.csv")), choices="shared")
    truth = None
    if key not in _WITHOUT_TRUTH:
        table = pd.read_csv(fetch(f"{'quiz' if key in QUIZZES else 'crowd'}/{key}/truth.csv"), index_col=0)
        truth = table["truth"].rename_axis("question").sort_index()
    return Dataset(key, answers, truth, _CITATIONS[key])


def _quiz(name: str) -> Answers:
    table = pd.read_csv(fetch(f"quiz/{name}/answer.csv"), index_col=0)
    table.columns = pd.RangeIndex(1, table.shape[1] + 1)  # some headers are people's handles
    letters = list(ascii_uppercase[: _QUIZ_CHOICES[name]])
    return Answers.from_wide(table, choices=dict.fromkeys(table.index, letters))
