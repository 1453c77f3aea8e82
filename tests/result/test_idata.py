import dataclasses

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import hyperbayes as hb

pytestmark = pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")


def fitted(workers):
    rows = [(q, worker, "xy"[q * i % 2]) for q in range(4) for i, worker in enumerate(workers)]
    table = pd.DataFrame(rows, columns=["question", "worker", "answer"])
    return hb.fit(table, hb.GLAD(), draws=20, chains=2, progress=False)


@pytest.mark.parametrize(("ids", "shown"), [([10, 30], [10, 30]), ([1, "one"], ["1", "one"])])
def test_arviz_plots_under_the_users_ids(ids, shown):
    idata = fitted(ids).idata
    assert idata.posterior["worker"].to_numpy().tolist() == shown
    az.plot_forest(idata, var_names="ability", backend="matplotlib")
    texts = {text.get_text() for ax in plt.gcf().axes for text in ax.texts}
    plt.close("all")
    assert set(map(str, shown)) <= texts


def test_thinned_draws_line_up_with_the_others():
    fit = fitted(["a", "b"])
    draws = {**fit.estimate.draws, "easiness": fit.estimate.draws["easiness"][:, ::8]}
    idata = dataclasses.replace(fit, estimate=dataclasses.replace(fit.estimate, draws=draws, stride=8)).idata
    assert set(idata.posterior) == {"ability", "accuracy"}
    for name in ("ability", "difficulty"):
        np.testing.assert_array_equal(idata.thinned[name], fit.idata.posterior[name].sel(draw=[0, 8, 16]))
