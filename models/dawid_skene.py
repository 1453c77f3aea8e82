"""The Dawid-Skene model in plain PyMC.

Dawid and Skene (1979), "Maximum likelihood estimation of observer error-rates using the EM algorithm".
Patient i has the true response j with probability p[j], and observer k then records l with probability
π[k, j, l]. The true responses are summed out, which leaves the likelihood

    ∏_i Σ_j p[j] ∏_k ∏_l π[k, j, l] ^ n[k, i, l]

where n[k, i, l] counts the times that k recorded l for i. The priors are those of the R package rater.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt


def dawid_skene(question, worker, answer, n_classes):
    """The model of long arrays of integer codes from 0, with one entry for each answer."""
    i, k, J = np.asarray(question), np.asarray(worker), n_classes
    beta = np.where(np.eye(J, dtype=bool), 4.8, 3.2 / (J - 1))
    coords = {"worker": range(k.max() + 1), "truth": range(J), "choice": range(J)}

    with pm.Model(coords=coords) as model:
        p = pm.Dirichlet("prevalence", a=np.ones(J), dims="choice")
        pi = pm.Dirichlet("confusion", a=beta, dims=("worker", "truth", "choice"))

        by_answer = pt.log(pi)[k, :, np.asarray(answer)]  # (answers, J)
        joint = pt.log(p) + pt.zeros((i.max() + 1, J))[i].inc(by_answer)  # (questions, J)
        pm.Potential("likelihood", pt.logsumexp(joint, axis=1).sum())
    return model


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    accuracy = np.array([0.95, 0.85, 0.75, 0.65, 0.55])
    truth = rng.choice(3, size=200, p=[0.5, 0.3, 0.2])
    question, worker = np.indices((len(truth), len(accuracy))).reshape(2, -1)
    wrong = rng.random(len(worker)) > accuracy[worker]
    answer = (truth[question] + wrong * rng.integers(1, 3, len(worker))) % 3

    with dawid_skene(question, worker, answer, n_classes=3):
        means = pm.sample(random_seed=0).posterior.mean(("chain", "draw"))
    print("prevalence", means["prevalence"].to_numpy().round(2))
    print("each worker's diagonal", np.diagonal(means["confusion"], axis1=1, axis2=2).round(2), sep="\n")
