import numpy as np
import pytest

import hyperbayes as hb


@pytest.fixture
def answers_of():
    """Answers from text such as "a=x b=y; a=y", a question to each part."""
    import pandas as pd

    def read(text, **options):
        rows = [(f"q{i + 1}", *pair.split("=")) for i, part in enumerate(text.split(";")) for pair in part.split()]
        return hb.Answers.from_long(pd.DataFrame(rows, columns=["question", "worker", "answer"]), **options)

    return read


@pytest.fixture
def tiny(answers_of):
    """Three classes, with gaps, and workers who answered twice alike and differently."""
    return answers_of("a=x a=x b=x c=y; a=y b=y b=z c=y; a=z c=z; b=x c=y; a=x b=x c=x")


@pytest.fixture
def ragged(answers_of):
    """Questions of two, three and five choices."""
    choices = {"q1": list("ab"), "q2": list("cde"), "q3": list("fghij"), "q4": list("klm"), "q5": list("no")}
    return answers_of("u=a v=a w=b; u=c v=e w=e; u=f v=j w=j w=g; u=k v=l w=l; u=n w=o", choices=choices)


@pytest.fixture
def crowd():
    """Simulated workers who are all right equally often."""

    def simulate(accuracy=0.8, seed=0, **shape):
        return hb.simulate.from_model(hb.OneCoin(), parameters={"ability": np.array(accuracy)}, seed=seed, **shape)

    return simulate
