"""Reproduce Li, Baba and Kashima (2017), "Hyper questions", and test what its text claims.

    python benchmarks/paper.py                       # everything; the figures go to docs/images
    python benchmarks/paper.py table1 figure5        # some parts
    python benchmarks/paper.py --jobs 4              # the same results from four processes

Each part prints its tables as Markdown. A target is what this package must reach, and a missed one makes the
exit status 1. A claim is the paper's, and is reported as it is found.
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.style import context
from scipy.optimize import minimize
from scipy.special import expit, log_expit

import hyperbayes as hb
from hyperbayes.models.maths import NUMPY
from hyperbayes.scoring import parts_of_scores

QUIZZES = hb.datasets.QUIZZES
MODELS = {"MV": hb.MajorityVote(), "GLAD": hb.GLAD(), "DARE": hb.DARE()}
DARE_READINGS = {
    "shape and rate": hb.DARE(),
    "mean and variance": hb.DARE.infer_net(),
    "shape and scale": hb.DARE(discrimination=hb.Prior("Gamma", alpha=1, beta=100)),
}
TABLE_1 = {  # (experts, their accuracy): (MV, Hyper-MV)
    (2, 0.80): (0.398, 0.597), (4, 0.80): (0.629, 0.929), (6, 0.80): (0.840, 0.974),
    (2, 0.90): (0.446, 0.838), (4, 0.90): (0.722, 0.989), (6, 0.90): (0.916, 0.998),
    (2, 0.95): (0.460, 0.932), (4, 0.95): (0.759, 0.999), (6, 0.95): (0.945, 1.000),
    (2, 1.00): (0.475, 1.000), (4, 1.00): (0.809, 1.000), (6, 1.00): (0.977, 1.000),
}  # fmt: skip
TABLE_3 = {  # (model, k): accuracy on each of QUIZZES; k = 1 is the plain model
    ("MV", 1): (0.625, 0.433, 0.720, 0.667, 0.650, 0.550),
    ("MV", 2): (0.604, 0.460, 0.772, 0.747, 0.975, 0.555),
    ("MV", 3): (0.617, 0.513, 0.804, 0.803, 1.000, 0.580),
    ("MV", 4): (0.642, 0.523, 0.812, 0.850, 1.000, 0.620),
    ("MV", 5): (0.637, 0.597, 0.788, 0.864, 1.000, 0.620),
    ("MV", 6): (0.671, 0.563, 0.796, 0.900, 1.000, 0.605),
    ("MV", 7): (0.646, 0.497, 0.800, 0.894, 1.000, 0.650),
    ("GLAD", 1): (0.542, 0.567, 0.720, 0.694, 0.850, 0.550),
    ("GLAD", 2): (0.696, 0.663, 0.840, 0.889, 1.000, 0.645),
    ("GLAD", 3): (0.775, 0.713, 0.820, 0.917, 1.000, 0.645),
    ("GLAD", 4): (0.750, 0.730, 0.824, 0.931, 1.000, 0.690),
    ("DARE", 1): (0.625, 0.600, 0.800, 0.861, 1.000, 0.600),
    ("DARE", 2): (0.658, 0.677, 0.816, 0.833, 1.000, 0.600),
    ("DARE", 3): (0.667, 0.680, 0.804, 0.939, 1.000, 0.605),
    ("DARE", 4): (0.708, 0.690, 0.828, 0.956, 1.000, 0.640),
}
EXPERT = 0.7  # the accuracy from which a worker counts as an expert in Figure 4
STABLE = 0.05  # how far accuracy may move and still count as stable in Figure 5


@dataclass
class Part:
    """What one experiment found."""

    tables: dict = field(default_factory=dict)
    targets: dict = field(default_factory=dict)
    claims: dict = field(default_factory=dict)
    figure: Figure | None = None


@cache
def quizzes():
    return [hb.datasets.load(name) for name in QUIZZES]


def with_missing(rate, seed):
    """The quizzes with that share of their answers removed at random."""
    rng = np.random.default_rng(seed)
    kept = [rng.permutation(q.answers.n_answers) >= rate * q.answers.n_answers for q in quizzes()]
    return [replace(q, answers=q.answers.subset(keep)) for q, keep in zip(quizzes(), kept, strict=True)]


def name(model, k):
    return model if k == 1 else f"Hyper-{model} k={k}"


def method(model, k, rounds=100):
    """A model, given by name or as itself, on hyper questions formed the paper's way."""
    return MODELS.get(model, model), None if k == 1 else hb.HyperQuestions(k, rounds, grouping="random")


def compare(data, methods, executor, **options):
    return hb.compare(data, methods, **{"method": "map", **options}, executor=executor, progress=False)


def observed_accuracy(quiz):
    table = quiz.answers.to_frame()
    return (table["answer"] == table["question"].map(quiz.truth)).groupby(table["worker"]).mean()


def table1(executor=None, n_quizzes=100, cells=TABLE_1):
    """Majority vote against Hyper-MV on simulated quizzes with a few experts."""
    rows = {}
    for experts, accuracy in sorted(cells):
        first = 1000 * list(TABLE_1).index((experts, accuracy))  # no two cells share a seed
        data = [hb.simulate.few_experts(experts, accuracy, seed=first + i) for i in range(n_quizzes)]
        result = compare(data, {"MV": method("MV", 1), "Hyper-MV": method("MV", 5)}, executor)
        scores, test = result.by_data("accuracy"), result.differences().iloc[0]
        row = rows[experts, accuracy] = {}
        for column, printed in zip(scores, TABLE_1[experts, accuracy], strict=True):
            row |= {column: scores[column].mean(), f"{column} sd": scores[column].std()}
            row[f"{column} paper"] = printed
        row["Wilcoxon p"] = test["wilcoxon_p"]
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["experts", "accuracy"])
    gap = max((table[column] - table[f"{column} paper"]).abs().max() for column in ("MV", "Hyper-MV"))
    wins = (table["Hyper-MV"] > table["MV"]) & (table["Wilcoxon p"] < 0.05)
    return Part(
        {"Table 1": table.assign(**{"Wilcoxon p": table["Wilcoxon p"].map("{:.0e}".format)})},
        targets={f"Every cell is within 0.05 of the paper's (the largest gap is {gap:.3f})": gap <= 0.05},
        claims={f"Hyper-MV wins at p < 0.05 in every cell ({wins.sum()} of {len(wins)})": wins.all()},
    )


def table3(executor=None, samplings=10):
    """Every method on the six quizzes, and Hyper-MV at the larger k that the text mentions."""
    larger = [("MV", k) for k in (8, 9, 10)]
    methods = {name(*key): method(*key) for key in [*TABLE_3, *larger]}
    result = compare(quizzes(), methods, executor, seed=range(samplings))
    ours, spread = result.by_data("accuracy").T, result.by_data("accuracy", "std").T
    paper = pd.DataFrame(TABLE_3.values(), [name(*key) for key in TABLE_3], QUIZZES)
    mean = ours.mean(axis=1)
    cells = ours.map("{:.3f}".format) + spread.map(lambda sd: f" ±{sd:.3f}" if sd > 1e-9 else "")
    cells = cells.loc[paper.index] + paper.map(" ({:.3f})".format)
    cells["mean"] = mean.map("{:.3f}".format) + paper.mean(axis=1).map(" ({:.3f})".format)
    both = pd.DataFrame({"ours": ours.loc[paper.index].stack(), "paper": paper.stack()})
    far = both[(both["ours"] - both["paper"]).abs() > 0.08].rename_axis(["method", "quiz"])

    def gains(model, sizes):
        return (ours.loc[[name(model, k) for k in sizes]] - ours.loc[model]).round(9).to_numpy()

    def tally(gain):
        return f"{(gain > 0).sum()} higher, {(gain == 0).sum()} equal, {(gain < 0).sum()} lower"

    claims = {}
    gain = gains("MV", range(4, 8))
    claims[f"Hyper-MV with k from 4 to 7 beats MV on every quiz ({tally(gain)})"] = (gain > 0).all()
    for model in ("GLAD", "DARE"):
        gain = gains(model, range(2, 5))
        claims[f"Hyper-{model} beats {model} in most cases ({tally(gain)})"] = (gain > 0).mean() > 0.5
    votes, beyond = (mean[[name("MV", k) for k in sizes]] for sizes in (range(5, 8), range(8, 11)))
    for model in ("GLAD", "DARE"):
        text = f"Hyper-MV with k from 5 to 7 is on a par with {model} or better"
        claims[f"{text} ({votes.mean():.3f} against {mean[model]:.3f})"] = votes.mean() >= mean[model] - 0.01
    listed = ", ".join(beyond.map("{:.3f}".format))
    claims[f"Hyper-MV declines from k = 8 ({listed} at 8, 9, 10)"] = (beyond < votes.mean()).all()
    floors = {name("MV", 5): 0.74, name("GLAD", 4): 0.80, name("DARE", 4): 0.80}
    return Part(
        {"Table 3: ours ± sd (the paper's)": cells.rename_axis("method"), "More than 0.08 apart": far},
        {f"{key} averages at least {floor} ({mean[key]:.3f})": mean[key] >= floor for key, floor in floors.items()},
        claims,
    )


def readings(executor=None, samplings=10):
    """The three ways to read DARE's prior Gamma(1, 0.01), and the one that the paper's figures suggest."""
    methods = {f"DARE, {reading}": method(model, 1) for reading, model in DARE_READINGS.items()}
    methods |= {f"{name('DARE', k)}, mean and variance": method(hb.DARE.infer_net(), k) for k in (2, 3, 4)}
    table = compare(quizzes(), methods, executor, seed=range(samplings)).by_data("accuracy").T
    gap = (table - np.array([TABLE_3["DARE", k] for k in (1, 1, 1, 2, 3, 4)])).abs()
    table = table.assign(mean=table.mean(axis=1), **{"largest gap": gap.max(axis=1)})
    return Part({"DARE's three readings of Gamma(1, 0.01)": table})


def glad_by_em(quiz, offset=0.0, tolerance=1e-6):
    """GLAD's parameters after each step of EM from the priors' means plus `offset`, until it stops gaining."""
    codes, n = quiz.answers.codes, quiz.answers.n_workers

    def m_step(x, right):
        slope = np.exp(x[n:])[codes.question]
        odds = x[codes.worker] * slope
        error = right - expit(odds)
        gradient = np.r_[np.bincount(codes.worker, error * slope), np.bincount(codes.question, error * odds)]
        return 0.5 * np.sum((x - 1) ** 2) - np.sum(log_expit(-odds) + right * odds), x - 1 - gradient

    steps = [np.ones(n + codes.n_questions) + offset]
    while len(steps) < 2 or _glad_at(quiz, steps[-1])[1] - _glad_at(quiz, steps[-2])[1] > tolerance:
        right = _glad_at(quiz, steps[-1])[2][codes.slot]
        steps.append(minimize(m_step, steps[-1], right, jac=True, method="L-BFGS-B").x)
    return steps[1:]


def _glad_at(quiz, x):
    """Accuracy, the log posterior and the truths' probabilities, at abilities and easinesses end to end."""
    model, answers, codes = MODELS["GLAD"], quiz.answers, quiz.answers.codes
    draw = {"ability": x[: codes.n_workers], "easiness": x[codes.n_workers :]}
    probabilities = model.truth_probabilities(draw, codes)
    accuracy = parts_of_scores(answers, probabilities, answers.encode_truth(quiz.truth))["accuracy"].mean()
    log_posterior = model.log_likelihood(NUMPY, draw, codes, codes.choice).sum() - 0.5 * np.sum((x - 1) ** 2)
    return accuracy, log_posterior, probabilities


def modes(executor=None, starts=20):
    """Why plain GLAD differs from the paper's: EM, its original fitting method, stops at other modes."""
    result, rows = compare(quizzes(), {"GLAD": hb.GLAD()}, executor, keep_fits=True), {}
    for quiz, printed in zip(quizzes(), TABLE_3["GLAD", 1], strict=True):
        fit, steps = result.fits[quiz.name, "GLAD", 0], glad_by_em(quiz)
        ours = _glad_at(quiz, np.r_[fit.workers["ability"], fit.questions["easiness"]])
        first, last = _glad_at(quiz, steps[0]), _glad_at(quiz, steps[-1])
        rows[quiz.name] = {"paper": printed, "EM, one step": first[0], "EM": last[0], "ours": ours[0]}
        offsets = np.random.default_rng(0).normal(size=(starts, len(steps[0])))
        accuracy, height = np.transpose([_glad_at(quiz, glad_by_em(quiz, offset)[-1])[:2] for offset in offsets])
        rows[quiz.name] |= {
            "EM from random starts": f"{accuracy.min():.3f} to {accuracy.max():.3f}",
            "log posterior, ours less EM's": ours[1] - last[1],
            "ours less the best start's": ours[1] - height.max(),
        }
    return Part({"GLAD's modes": pd.DataFrame.from_dict(rows, orient="index").rename_axis("quiz")})


def figure4(executor=None):
    """How accurate the quizzes' workers are."""
    figure, rows = Figure((9, 4.2), layout="constrained"), {}
    for ax, quiz in zip(figure.subplots(2, 3, sharex=True).flat, quizzes(), strict=True):
        accuracy, chance = observed_accuracy(quiz), 1 / quiz.answers.codes.max_choices
        ax.hist(accuracy, np.arange(11) / 10, edgecolor="white")
        ax.axvline(chance, color="black", linestyle=":", label="chance")
        ax.set_title(quiz.name)
        ax.yaxis.get_major_locator().set_params(integer=True)
        experts = int((accuracy >= EXPERT).sum())
        rows[quiz.name] = {
            "workers": len(accuracy),
            "chance": chance,
            "mean": accuracy.mean(),
            "experts": experts,
        }
    ax.legend(frameon=False)
    figure.supxlabel("share of a worker's answers that are right", size="medium")
    figure.supylabel("workers", size="medium")
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("quiz")
    fewest = set(table["experts"].nsmallest(2, keep="all").index)
    claims = {
        f"The average worker is poor on every quiz (at most {table['mean'].max():.2f})": table["mean"].max() < 0.6,
        f"english and science have the fewest experts (accuracy from {EXPERT})": fewest == {"english", "science"},
    }
    return Part({"Figure 4": table}, claims=claims, figure=figure)


def figure5(executor=None, samplings=10):
    """Hyper-MV (k = 5) by the number of hyper questions."""
    wanted = (20, 50, 100, 200, 400, 700, 1000)
    figure, means = Figure((6.5, 3.8), layout="constrained"), {}
    ax = figure.subplots()
    for quiz, marker in zip(quizzes(), "osD^vP", strict=True):
        per_round = quiz.answers.n_questions // 5
        rounds = -(-np.array(wanted) // per_round)
        methods = {n: method("MV", 5, r) for n, r in zip(wanted, rounds, strict=True)}
        result = compare(quiz, methods, executor, seed=range(samplings))
        means[quiz.name], spread = (result.by_data("accuracy", s).iloc[0] for s in ("mean", "std"))
        ax.errorbar(rounds * per_round, means[quiz.name], spread, marker=marker, capsize=2, label=quiz.name)
    ax.set(xscale="log", xlabel="hyper questions", ylabel="accuracy of Hyper-MV, k = 5")
    ax.set_xticks(wanted, map(str, wanted))
    figure.legend(loc="outside right upper", frameon=False)
    table = pd.DataFrame(means).rename_axis("hyper questions")
    drift = (table.loc[200:] - table.loc[200:].mean()).abs().to_numpy().max()
    loss = table.loc[200:].mean() - table.iloc[0]
    losses = ", ".join(f"{quiz} {value:.2f}" for quiz, value in loss.sort_values(ascending=False).items())
    claims = {
        f"From 200 hyper questions on, accuracy is stable (within {drift:.3f} of its mean)": drift <= STABLE,
        f"english and science lose most with few hyper questions ({losses})": (
            set(loss.nlargest(2).index) == {"english", "science"}
        ),
    }
    return Part({"Figure 5": table}, claims=claims, figure=figure)


def figure6(executor=None, removals=10, rates=(0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)):
    """Accuracy as answers are removed at random, averaged over the quizzes."""
    sizes = {"MV": (1, 3, 5), "GLAD": (1, 3), "DARE": (1, 3)}
    methods = {name(model, k): method(model, k) for model in sizes for k in sizes[model]}
    rows = {}
    for rate, seed in product(rates, range(removals)):
        rows[rate, seed] = compare(with_missing(rate, seed), methods, executor, seed=seed).table["accuracy"]
    table = pd.DataFrame(rows).T.groupby(level=0).mean().rename_axis(index="missing", columns=None)
    figure, claims = Figure((9, 3), layout="constrained"), {}
    for ax, model in zip(figure.subplots(1, 3, sharey=True), sizes, strict=True):
        for k, marker in zip(sizes[model], "osD", strict=False):
            ax.plot(table[name(model, k)], marker=marker, markersize=4, label=name(model, k))
            if k > 1:
                lead = (table[name(model, k)] - table[model]).loc[:0.3].min()
                claims[f"{name(model, k)} beats {model} up to 0.3 missing (least lead {lead:+.3f})"] = lead > 0
        ax.set_xlabel("share of answers missing")
        ax.legend(frameon=False, loc="lower left")
    figure.axes[0].set_ylabel("mean accuracy")
    fall = table.iloc[0] - table.iloc[-1]
    small, large = fall[name("MV", 3)], fall[name("MV", 5)]
    claims["Every hyper method loses accuracy as answers go"] = (fall.drop(list(sizes)) > 0).all()
    claims[f"Hyper-MV loses less with k = 3 than with k = 5 ({small:.3f} and {large:.3f})"] = small < large
    return Part({"Figure 6": table}, claims=claims, figure=figure)


def auto_k(executor=None, samplings=10):
    """Hyper-MV with k and the grouping left to the package, on all the answers and on half of them."""
    methods, rows = {"MV": MODELS["MV"], "Hyper-MV k=auto": (MODELS["MV"], hb.HyperQuestions(k="auto"))}, {}
    for rate in (0, 0.5):
        results = [compare(with_missing(rate, seed), methods, executor, seed=seed) for seed in range(samplings)]
        rows[rate] = sum(result.by_data("accuracy").T for result in results) / samplings
    table = pd.concat(rows, names=["missing"])
    table["mean"] = table.mean(axis=1)
    _, whole, vote, half = table["mean"]
    targets = {
        f"Hyper-MV k=auto averages at least 0.74 ({whole:.3f})": whole >= 0.74,
        f"With half the answers it is no worse than MV ({half:.3f} against {vote:.3f})": half >= vote,
    }
    return Part({"Choosing k": table}, targets)


def _widths(fit):
    return fit.workers["accuracy_ub"] - fit.workers["accuracy_lb"]


def sampled(executor=None, samplings=3):
    """Hyper-GLAD (k = 3) by MCMC: its accuracy, and whether reusing answers narrows its intervals."""
    methods = {"100 rounds": method("GLAD", 3), "1 round": method("GLAD", 3, rounds=1)}
    result = compare(quizzes(), methods, executor, method="mcmc", seed=range(samplings), keep_fits=True)
    width = pd.Series({key: _widths(fit).mean() for key, fit in result.fits.items()})
    width = width.groupby(level=[0, 1]).mean().unstack()
    table = pd.DataFrame(
        {column: result.by_data(column)["100 rounds"] for column in ("accuracy", "log_loss", "converged")}
    )
    table = table.assign(**{"width, 100 rounds": width["100 rounds"], "width, 1 round": width["1 round"]})
    table["ratio"] = ratio = width["100 rounds"] / width["1 round"]
    mean, span = table["accuracy"].mean(), f"{ratio.min():.2f} to {ratio.max():.2f}"
    targets = {
        f"Sampled Hyper-GLAD k=3 averages at least 0.79 ({mean:.3f})": mean >= 0.79,
        f"Intervals at 100 rounds are 0.7 to 1.4 times as wide as at one ({span})": (ratio.between(0.7, 1.4).all()),
    }
    return Part({"Sampled Hyper-GLAD, k = 3": table}, targets)


def _covered(fit, accuracy):
    return accuracy.between(fit.workers["accuracy_lb"], fit.workers["accuracy_ub"]).mean()


def coverage(executor=None, n_quizzes=30):
    """How often Hyper-GLAD's 89% intervals hold the true accuracies of simulated workers."""
    design = {"n_workers": 20, "n_questions": 20, "n_choices": 5, "shared": False}
    crowds = {
        "drawn from GLAD": lambda seed: hb.simulate.from_model(hb.GLAD(), seed=seed, **design),
        "2 experts at 0.8": lambda seed: hb.simulate.few_experts(2, 0.8, seed=seed),
        "4 experts at 0.8": lambda seed: hb.simulate.few_experts(4, 0.8, seed=seed),
    }
    methods = {"Hyper-GLAD": method("GLAD", 3), "Hyper-OneCoin": method(hb.OneCoin(), 3), "GLAD": hb.GLAD()}
    rows, options = {}, {"method": "mcmc", "ci_prob": 0.89, "keep_fits": True, "folds": 0}
    for crowd, simulate in crowds.items():
        data = {seed: simulate(seed) for seed in range(n_quizzes)}
        answers = {seed: quiz.answers for seed, quiz in data.items()}
        blind = compare(answers, methods, executor, **options)
        # With every truth known, what coverage is lost is the model's doing and not the labels'.
        gold = {seed: quiz.truth for seed, quiz in data.items()}
        told = compare(answers, {"GLAD given the truths": hb.GLAD()}, executor, gold=gold, **options)
        covered = pd.Series(
            {key: _covered(fit, data[key[0]].parameters["accuracy"]) for key, fit in (blind.fits | told.fits).items()}
        ).groupby(level=1, sort=False)
        rows[crowd] = {**covered.mean(), "Hyper-GLAD's s.e.": covered.sem()["Hyper-GLAD"]}
        rows[crowd]["Hyper-GLAD converged"] = blind.table["converged"]["Hyper-GLAD"]
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("crowd")
    share = table.loc["drawn from GLAD", "Hyper-GLAD"]
    targets = {f"On the model's own quizzes, 89% intervals cover 85% to 93% ({share:.3f})": 0.85 <= share <= 0.93}
    return Part({"Coverage of Hyper-GLAD's intervals": table}, targets)


PARTS = {p.__name__: p for p in (table1, table3, readings, modes, figure4, figure5, figure6, auto_k, sampled, coverage)}


def markdown(table):
    text = table.map(lambda value: f"{value:.3f}" if isinstance(value, float) else value)
    return text.reset_index().astype(str).to_markdown(index=False, disable_numparse=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=list(PARTS), help="the default is all")
    parser.add_argument("--images", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    parser.add_argument("--jobs", type=int, default=1, help="processes to fit in")
    options = parser.parse_args(arguments)
    met = True
    pool = ProcessPoolExecutor(options.jobs) if options.jobs > 1 else nullcontext()
    with pool as executor, context("tableau-colorblind10"):
        for key in options.parts or PARTS:
            part = PARTS[key](executor)
            for title, table in part.tables.items():
                print(f"\n## {title}\n\n{markdown(table)}\n")
            for text, holds in part.targets.items():
                print(f"- Target {'met' if holds else 'MISSED'}: {text}")
            for text, holds in part.claims.items():
                print(f"- Claim {'holds' if holds else 'does not hold'}: {text}")
            if part.figure is not None:
                options.images.mkdir(parents=True, exist_ok=True)
                part.figure.savefig(options.images / f"paper-{key}.png", dpi=80)
            met &= all(part.targets.values())
            sys.stdout.flush()
    print(f"\n{time.process_time():.0f} s of CPU in this process")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
