"""GLAD (Whitehill et al. 2009) in plain PyMC, with the priors of Li, Baba and Kashima (2017).

    α_w ~ N(1, 1)      β′_q ~ N(1, 1)      z_q ~ uniform over the K choices
    P(l_wq = z_q) = σ(α_w exp β′_q), and each wrong choice gets an equal share of the rest.

The truths z are summed out. Copy this file and edit it: it needs nothing from hyperbayes.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt


def glad(question: np.ndarray, worker: np.ndarray, answer: np.ndarray, K: int) -> pm.Model:
    """The three arrays have an entry for each answer, and count from zero.

    Answers may be numbered within each question. Choices past the highest number count as given by nobody,
    which keeps hyper questions, with their thousands of choices, cheap.
    """
    Q, W, listed = question.max() + 1, worker.max() + 1, answer.max() + 1
    with pm.Model(coords={"worker": range(W), "question": range(Q)}) as model:
        α = pm.Normal("ability", 1, 1, dims="worker")
        β = pt.exp(pm.Normal("easiness", 1, 1, dims="question"))

        x = α[worker] * β[question]
        log_wrong = -pt.softplus(x) - np.log(K - 1)
        # log P(a question's answers | z) = Σ log_wrong, plus the log odds of those that equal z.
        log_odds = pt.zeros(Q * listed)[question * listed + answer].inc(x + np.log(K - 1)).reshape((Q, listed))
        over_z = pt.logsumexp(log_odds, axis=1)
        if listed < K:
            over_z = pt.logaddexp(over_z, np.log(K - listed))
        pm.Potential("answers", log_wrong.sum() + over_z.sum() - Q * np.log(K))
    return model


if __name__ == "__main__":
    table = np.array([[0, 0, 1], [2, 2, 2], [1, 0, 1], [2, 2, 0]])  # a row a question, a column a worker
    question, worker = np.indices(table.shape).reshape(2, -1)
    print(pm.sample(model=glad(question, worker, table.ravel(), K=3)).posterior["ability"].mean(("chain", "draw")))
