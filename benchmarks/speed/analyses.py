"""`simulate` beside mlxtend's `bias_variance_decomp`, for as many fits."""

from functools import cache

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import careo
from benchmarks.speed.measure import Row, timed, warm

DEGREES, SAMPLES, ROWS, POINTS, NOISE_SD = range(1, 10), 2000, 60, 200, 0.3
TIMED_SAMPLES = 200
NOTE = (
    f"mlxtend, timed on {TIMED_SAMPLES} samples and scaled; both predict {POINTS} points, careo its training rows too"
)


def truth(X):
    return np.sin(np.pi * X[:, 0])


def inputs(rng, n):
    return rng.uniform(-1, 1, (n, 1))


def pipelines():
    return {f"degree {degree}": make_pipeline(PolynomialFeatures(degree), LinearRegression()) for degree in DEGREES}


@cache
def mlxtend_seconds():
    from mlxtend.evaluate import bias_variance_decomp

    rng = np.random.default_rng(0)
    X, X_test = inputs(rng, ROWS), inputs(rng, POINTS)
    y, y_test = (truth(each) + rng.normal(0, NOISE_SD, len(each)) for each in (X, X_test))

    def decompose(rounds):
        for model in pipelines().values():
            bias_variance_decomp(model, X, y, X_test, y_test, loss="mse", num_rounds=rounds, random_seed=0)

    decompose(2)
    return timed(lambda: decompose(TIMED_SAMPLES))[0] * SAMPLES / TIMED_SAMPLES


def simulation_seconds(models):
    def simulate():
        return careo.simulate(models, truth=truth, inputs=inputs, noise_sd=NOISE_SD, n=ROWS, replicates=SAMPLES)

    return warm(lambda: simulate().summary(), repeats=5)[0]


def simulate_polynomials():
    work = f"simulate 9 degrees on {SAMPLES:,} samples of {ROWS} rows"
    yield Row(f"{work}, as `poly` specs", mlxtend_seconds(), simulation_seconds("poly:degree=1..9"), "100x", NOTE)
    yield Row(
        f"{work}, as `PolynomialFeatures` pipelines", mlxtend_seconds(), simulation_seconds(pipelines()), "100x", NOTE
    )


CASES = {"simulate": simulate_polynomials}
