import pytest

import hyperbayes as hb


def test_the_change_is_the_conjugate_one():
    crowd = hb.simulate.from_model(hb.OneCoin(), parameters={"ability": 0.999}, n_workers=2, n_questions=8)
    table = hb.checks.prior_sensitivity(hb.fit(crowd.answers, hb.OneCoin(), gold=crowd.truth))
    mean = {weight: (8 + 4.8 * weight) / (8 + 8 * weight) for weight in (0.5, 1, 2)}
    expected = [0, mean[0.5] - mean[1], mean[1] - mean[2]]
    assert table["accuracy_mean"].tolist() == pytest.approx(expected, abs=0.01)
    assert not table["labels_changed"].any()  # gold carries over


def test_priors_matter_less_with_more_data():
    def moved(n):
        answers = hb.simulate.from_model(hb.DawidSkene(), n_workers=8, n_questions=n, n_choices=2).answers
        return hb.checks.prior_sensitivity(hb.fit(answers, hb.DawidSkene(), method="map"), each=True)

    few, many = moved(20), moved(2000)
    assert list(few.index[1:]) == [f"{p} {w}" for p in ("prevalence", "confusion") for w in ("weaker", "firmer")]
    assert few.loc["confusion firmer", "accuracy_mean"] > 10 * many.loc["confusion firmer", "accuracy_mean"]
