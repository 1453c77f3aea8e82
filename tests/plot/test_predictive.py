import numpy as np
import pytest

import hyperbayes as hb


@pytest.fixture(scope="module")
def result(fit):
    return hb.checks.posterior_predictive(fit, draws=40)


def observed(ax):
    (line,) = (line for line in ax.lines if line.get_label() == "observed")
    return line.get_xydata()


def test_the_overview_is_in_standard_deviations(result):
    z = (result.observed - result.replicated.mean()) / result.replicated.std(ddof=0)
    np.testing.assert_allclose(observed(hb.plot.check(result))[:, 0], z)


def test_one_statistic_or_one_distribution(result):
    ax = hb.plot.check(result, "agreement")
    assert sum(bar.get_height() for bar in ax.patches) == 40
    assert observed(ax)[0, 0] == result.observed["agreement"]
    np.testing.assert_allclose(
        observed(hb.plot.check(result, "margin"))[:, 1],
        result.histograms["margin"].query("expected > 0")["observed"],
    )


def test_patterns_are_the_first_rows(fit):
    table = hb.checks.patterns(fit, draws=20)
    ax = hb.plot.patterns(table, top=3)
    ax.figure.canvas.draw()
    np.testing.assert_allclose(observed(ax)[:, 0], table["observed"][:3])


def test_the_wrong_thing_gets_the_right_call(fit, result):
    with pytest.raises(ValueError, match="posterior_predictive"):
        hb.plot.check(fit)
    with pytest.raises(ValueError, match="'margin'"):
        hb.plot.check(result, "margins")
    with pytest.raises(ValueError, match=r"checks\.patterns"):
        hb.plot.patterns(fit)
