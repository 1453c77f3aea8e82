import pytest

import hyperbayes as hb


@pytest.mark.parametrize("model", [hb.Crowd(), hb.DawidSkene(), hb.GLAD(), hb.MACE()], ids=lambda m: m.name)
def test_one_who_always_says_x_is_flagged_alone(always_x, model):
    table = hb.workers.flags(hb.fit(always_x, model))
    assert table[["worker", "flag"]].to_numpy().tolist() == [["d", "leans"]]
    assert "Favours 'x': 10 of 10" in table["evidence"][0]


def test_each_kind_is_told_apart():
    honest, random, swapped, lazy = (
        [[0.9, 0.1], [0.1, 0.9]],
        [[0.5, 0.5]] * 2,
        [[0.1, 0.9], [0.9, 0.1]],
        [[1, 0]] * 2,
    )
    parameters = {"confusion": [random, swapped, lazy, lazy, *[honest] * 5], "prevalence": [0.7, 0.3]}
    crowd = hb.simulate.from_model(hb.DawidSkene(), parameters=parameters, n_workers=9, n_questions=400, n_choices=2)
    table = hb.workers.flags(hb.fit(crowd.answers, hb.DawidSkene(), method="map"))
    assert table.groupby("flag")["worker"].agg(sorted).to_dict() == {
        "contrary": ["w2"],
        "leans": ["w3", "w4"],
        "spammer": ["w1", "w3", "w4"],
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_large_honest_crowd_has_no_flags(seed):
    shape = {"n_workers": 300, "n_questions": 1000, "redundancy": 5}
    answers = hb.simulate.from_model(hb.OneCoin(), parameters={"ability": 0.75}, seed=seed, **shape).answers
    assert hb.workers.flags(hb.fit(answers, hb.OneCoin(), method="map")).empty
