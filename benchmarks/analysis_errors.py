"""How well the analyses' standard errors and variances hold, over many samples from a known truth.

Run: python -m benchmarks.analysis_errors [SAMPLES]
"""

import sys

import numpy as np

import careo

MODELS = ["linear", "knn:k=1,10", "tree:leaf=1"]
NOISE_SD = 0.5


def truth(X):
    return np.sin(2 * X[:, 0]) + X[:, 1]


def inputs(rng, n):
    return rng.uniform(-1, 1, (n, 3))


def over_samples(read, n, count, *, classes=False):
    """`read(X, y, seed)` on each sample; by column of its table, samples by models."""
    tables = []
    for seed in range(count):
        rng = np.random.default_rng(seed)
        X = inputs(rng, n)
        y = truth(X) + rng.normal(0, NOISE_SD, n)
        tables.append(read(X, y > 0 if classes else y, seed))
    return {name: np.array([table[name] for table in tables]) for name in tables[0]}


def show(what, n, shares):
    print(f"| {what} | {n} | {' | '.join(f'{share:.0%}' for share in shares)} |", flush=True)


def show_coverage(analysis, n, figures, names):
    """How often two standard errors reach the figure's mean over all samples."""
    for name in names:
        reached = abs(figures[name] - figures[name].mean(axis=0)) <= 2 * figures[f"{name}_se"]
        show(f"{analysis}: `{name}`", n, reached.mean(axis=0))


def decomposition(X, y, seed):
    return careo.bias_variance(MODELS, X, y, random_state=seed).summary()


def gaps(X, y, seed):
    return careo.optimism(MODELS, X, y, replicates=0, random_state=seed).summary()


def gains(X, y, seed):
    return careo.learning_curve(MODELS, X, y, sizes=[len(y) * 9 // 20, len(y) * 9 // 10], random_state=seed).more_rows()


def main(count):
    print("| Figure | Rows | least squares | 1-NN | 10-NN | tree |\n|---|--:|--:|--:|--:|--:|")
    terms = ["loss", "variance", "bias2_plus_noise"]
    for n in (80, 400):
        figures = over_samples(decomposition, n, count)
        show_coverage("bias_variance", n, figures, terms)
        known = careo.simulate(MODELS, truth=truth, inputs=inputs, n=figures["n_train"][0, 0], noise_sd=NOISE_SD)
        show("mean variance, as a share of `simulate`'s", n, figures["variance"].mean(0) / known.summary().variance)
    show_coverage("bias_variance, 0-1 loss", 400, over_samples(decomposition, 400, count, classes=True), terms)
    show_coverage("optimism", 200, over_samples(gaps, 200, count), ["test", "gap"])
    show_coverage("learning_curve", 200, over_samples(gains, 200, count), ["gain"])


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
