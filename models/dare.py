"""DARE (Bachrach et al. 2012) in plain PyMC, with the priors of Li, Baba and Kashima (2017).

    a_p ~ N(0, 1)      d_q ~ N(0, 1)      τ_q ~ Gamma(shape 1, rate 0.01)      y_q ~ uniform over the K choices
    P(p knows q) = Φ(√τ_q (a_p − d_q)). One who knows answers y_q, and one who does not guesses among all K.

The truths y are summed out. Copy this file and edit it: it needs nothing from hyperbayes.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt


def dare(question: np.ndarray, worker: np.ndarray, answer: np.ndarray, K: int) -> pm.Model:
    """The three arrays have an entry for each answer, and count from zero.

    Answers may be numbered within each question. Choices past the highest number count as given by nobody,
    which keeps hyper questions, with their thousands of choices, cheap.
    """
    Q, P, listed = question.max() + 1, worker.max() + 1, answer.max() + 1
    with pm.Model(coords={"worker": range(P), "question": range(Q)}) as model:
        a = pm.Normal("ability", 0, 1, dims="worker")
        d = pm.Normal("difficulty", 0, 1, dims="question")
        τ = pm.Gamma("discrimination", alpha=1, beta=0.01, dims="question")

        t = pt.sqrt(τ)[question] * (a[worker] - d[question])
        # logcdf keeps its gradient far into the tails, where log(invprobit(t)) does not.
        log_knows = pm.logcdf(pm.Normal.dist(), t)
        log_guess = pm.logcdf(pm.Normal.dist(), -t) - np.log(K)
        # log P(a question's answers | y) = Σ log_guess, plus the log odds of those that equal y.
        gain = pt.softplus(log_knows - log_guess)
        log_odds = pt.zeros(Q * listed)[question * listed + answer].inc(gain).reshape((Q, listed))
        over_y = pt.logsumexp(log_odds, axis=1)
        if listed < K:
            over_y = pt.logaddexp(over_y, np.log(K - listed))
        pm.Potential("answers", log_guess.sum() + over_y.sum() - Q * np.log(K))
    return model


if __name__ == "__main__":
    table = np.array([[0, 0, 1], [2, 2, 2], [1, 0, 1], [2, 2, 0]])  # a row a question, a column a worker
    question, worker = np.indices(table.shape).reshape(2, -1)
    print(pm.sample(model=dare(question, worker, table.ravel(), K=3)).posterior["ability"].mean(("chain", "draw")))
