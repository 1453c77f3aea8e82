"""Tokens as features, for the BiLSTM-CRF and for scikit-learn classifiers that tag one token at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from ..codes import Ints

Sentences = Sequence[Sequence[str]]


@lru_cache(maxsize=100_000)
def traits(token: str) -> tuple[str, ...]:
    """A token's word, shape, prefix and suffixes.

    >>> traits("McLaren-12")
    ('word=mclaren-12', 'shape=AaAa-0', 'start=mcl', 'end=-12', 'last=12')
    """
    word = token.lower()
    shape = "".join("A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in token)
    shape = re.sub(r"(.)\1+", r"\1", shape)
    return f"word={word}", f"shape={shape}", f"start={word[:3]}", f"end={word[-3:]}", f"last={word[-2:]}"


def split_tags(tags: np.ndarray, lengths: Ints) -> list[list[str]]:
    """Cut a run of tags back into sentences."""
    return [sentence.tolist() for sentence in np.split(tags, np.cumsum(lengths)[:-1])]


class Vocabulary:
    """Numbers, from 1, the traits that the training sentences show at least twice. Any other is 0."""

    def __init__(self, sentences: Sentences) -> None:
        seen = pd.Series([trait for token in chain(*sentences) for trait in traits(token)], dtype=object)
        self._number = {trait: n for n, trait in enumerate(seen[seen.duplicated()].unique(), start=1)}

    def encode(self, sentences: Sentences) -> Ints:
        """(tokens, traits), with the sentences end to end."""
        position, tokens = pd.factorize(np.array(list(chain(*sentences)), dtype=object))
        return np.array([[self._number.get(trait, 0) for trait in traits(token)] for token in tokens])[position]


class TokenTagger(BaseEstimator):
    """Tags sentences with any scikit-learn classifier that takes sparse features.

    Each token is classified alone, from its own traits and its two neighbours'. A study wraps a classifier in
    this by itself when the task is tagged sentences.
    """

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def fit(self, x: Sentences, y: Sequence[Sequence[str]]) -> Self:
        pipeline = make_pipeline(CountVectorizer(analyzer=list, dtype=np.float64), clone(self.classifier))
        self.pipeline_ = pipeline.fit(_windows(x), list(chain(*y)))
        return self

    def predict(self, x: Sentences) -> list[list[str]]:
        return split_tags(self.pipeline_.predict(_windows(x)), np.array([len(tokens) for tokens in x]))


def _windows(sentences: Sentences) -> Iterator[list[str]]:
    for tokens in sentences:
        padded = ["", *tokens, ""]
        for first in range(len(tokens)):
            yield [f"{place}{trait}" for place in range(3) for trait in traits(padded[first + place])]
