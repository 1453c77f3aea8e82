import numpy as np
import pytest

import hyperbayes as hb


@pytest.fixture(scope="module")
def result(crowd):
    methods = {"vote": hb.MajorityVote(), "$coin$": hb.OneCoin()}
    return hb.compare(crowd.answers, methods, truth=crowd.truth, method="map", progress=False)


def test_calibration_draws_the_table(fit, crowd):
    table = hb.calibration(fit, crowd.truth, bins=4)
    ax = hb.plot.calibration(fit, crowd.truth, bins=4)
    np.testing.assert_allclose(ax.lines[1].get_xydata(), table[["confidence", "accuracy"]])
    with pytest.raises(ValueError, match="no truth"):
        hb.plot.calibration(fit)


def test_a_comparison_has_a_curve_for_each_method_with_its_own_marker(result):
    ax = hb.plot.calibration(result)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["vote", "$coin$"]
    assert len({line.get_marker() for line in ax.lines[1:]}) == 2


@pytest.mark.parametrize(("metric", "better"), [("accuracy", "higher"), ("log_loss", "lower"), ("seconds", "lower")])
def test_a_score_is_drawn_for_each_method(result, metric, better):
    ax = hb.plot.comparison(result, metric)
    np.testing.assert_allclose(ax.lines[0].get_xdata(), result.table[metric])
    assert f"{better} is better" in ax.get_xlabel()


def test_a_baseline_gives_paired_differences(result):
    ax = hb.plot.comparison(result, "brier", baseline="$coin$")
    brier = result.table["brier"]
    np.testing.assert_allclose(ax.lines[0].get_xdata(), brier["vote"] - brier["$coin$"])
    assert not ax.xaxis.label.get_parse_math()
    with pytest.raises(ValueError, match="metric must be one of"):
        hb.plot.comparison(result, "f1")
