import matplotlib
import pytest

import hyperbayes as hb

matplotlib.use("agg")

AWKWARD_WORKERS = [
    "$a_b$",
    "田中太郎",
    "$\\frac{",
    "_hidden",
    "x" * 60 + "1" + "y" * 60,
    "x" * 60 + "2" + "y" * 60,
]
AWKWARD_LABELS = {"A": "$5 to $10", "B": "猫", "C": "$^$"}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")


@pytest.fixture(scope="session")
def crowd():
    ability = [0.95, 0.9, 0.8, 0.7, 0.6, 0.3]
    shape = {"n_workers": 6, "n_questions": 40, "n_choices": 3, "redundancy": 5}
    return hb.simulate.from_model(hb.OneCoin(), parameters={"ability": ability}, seed=1, **shape)


@pytest.fixture(scope="session")
def fit(crowd):
    return hb.fit(crowd.answers, hb.GLAD(), progress=False)


@pytest.fixture(scope="session")
def awkward(crowd):
    table = crowd.answers.to_frame()
    table["worker"] = table["worker"].map(dict(zip(crowd.answers.workers, AWKWARD_WORKERS, strict=True)))
    table["answer"] = table["answer"].map(AWKWARD_LABELS)
    table["question"] = "$問_" + table["question"] + "^$"
    return hb.fit(table, hb.MajorityVote())


@pytest.fixture(scope="session")
def large():
    """2,000 workers with long ids."""
    crowd = hb.simulate.from_model(hb.OneCoin(), n_workers=2000, n_questions=5000, redundancy=5)
    table = crowd.answers.to_frame()
    table["worker"] = "https://example.org/workers/" + table["worker"] + "/profile/public/index.html"
    return hb.fit(table, hb.MajorityVote())
