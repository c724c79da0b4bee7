"""Bias, variance, noise and optimism, where the right answers are known. Run: python examples/bias_variance.py"""

import numpy as np
import pandas as pd
from numpy.polynomial import Legendre
from sklearn.ensemble import BaggingRegressor, GradientBoostingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import careo

GRID = np.linspace(-1, 1, 60)
TERMS = ["bias2", "variance", "total"]


def wave(X):
    return np.sin(2.5 * X[:, 0] + 0.8)


def uniform(rng, n):
    return rng.uniform(-1, 1, (n, 1))


def in_a_cube(rng, n):
    return rng.uniform(-1, 1, (n, 3))


def u_curve():
    """Bias falls, variance rises, and the three terms add up to the measured error"""
    return careo.simulate("poly:degree=1..9", truth=wave, inputs=uniform, n=60, noise_sd=0.7)


def best_degree_by_point():
    """The best degree depends on the point, and is lower at the edges"""
    result = careo.simulate("poly:degree=1..9", truth="bump", n=60, noise_sd=0.5, at=[-1, -0.5, 0, 0.5, 1])
    return result.by_point().pivot(index="x", columns="model", values="total").idxmin(axis=1).to_frame("best")


def closed_forms():
    """With fixed inputs, bias² is the misfit of the noiseless fit, and variance is σ²p/n"""
    table = careo.simulate("poly:degree=1..9", truth=wave, inputs=GRID, noise_sd=0.7).summary()
    f, degrees = wave(GRID[:, None]), np.arange(1, 10)
    table["exact bias2"] = [np.mean((Legendre.fit(GRID, f, degree)(GRID) - f) ** 2) for degree in degrees]
    table["exact variance"] = 0.7**2 * (degrees + 1) / 60
    return table[["bias2", "exact bias2", "variance", "exact variance"]]


def the_gap():
    """Training error falls while test error rises; the gap is 2σ²p/n whatever the truth"""
    exact = careo.optimism_curve(60).summary().loc[[2, 5, 10, 15]]
    tables = {"exact": exact}
    for name, truth in {"nothing to learn": "flat", "a line": "line", "wrong model": "step"}.items():
        table = careo.simulate("poly:degree=1,4,9,14", truth=truth, inputs=GRID, noise_sd=1).summary()
        tables[name] = table.assign(gap=table.test - table.train)[exact.columns].set_axis(exact.index)
    return pd.concat(tables)


def ridge():
    """A ridge penalty trades bias for variance"""
    X = np.random.default_rng(0).normal(size=(30, 12))
    models = careo.vary(Ridge(), alpha=[0.01, 3, 30, 300])
    return careo.simulate(models, truth=lambda X: X.sum(axis=1) / 3, inputs=X, noise_sd=1).summary()[TERMS]


def ensembles(replicates=200):
    """Bagging a tree lowers variance; boosting stumps lowers bias"""
    models = {
        "tree": DecisionTreeRegressor(),
        "bagged trees": BaggingRegressor(DecisionTreeRegressor(), n_estimators=10),
        "stump": DecisionTreeRegressor(max_depth=1),
        "boosted stumps": GradientBoostingRegressor(max_depth=1, n_estimators=20, learning_rate=0.5),
    }
    return careo.simulate(models, truth="sine", n=60, noise_sd=0.3, replicates=replicates).summary()[TERMS]


def more_rows():
    """At a fixed degree, variance falls as 1/n and bias stays"""
    rows = {n: careo.simulate("poly:degree=1", truth="sine", n=n, noise_sd=0.3).summary() for n in (50, 200, 800)}
    table = pd.concat(rows, names=["n"]).droplevel("model")[["bias2", "variance"]]
    return table.assign(n_times_variance=table.variance * table.index)


def affordable():
    """How many parameters the rows afford"""
    return careo.optimism_curve(500)


def without_the_truth(samples=10):
    """From samples alone, bias_variance recovers the simulated variance"""
    models = {"least squares": LinearRegression(), "1-NN": KNeighborsRegressor(1), "tree": DecisionTreeRegressor()}
    rng, tables = np.random.default_rng(0), []
    for _ in range(samples):
        X = in_a_cube(rng, 200)
        tables.append(careo.bias_variance(models, X, wave(X) + rng.normal(0, 0.7, 200)).summary())
    n = tables[0].n_train.iloc[0]
    known = careo.simulate(models, truth=wave, inputs=in_a_cube, n=n, noise_sd=0.7, replicates=100 * samples)
    return pd.DataFrame({"from samples": sum(tables).variance / samples, "simulated": known.summary().variance})


def main(*lessons):
    for lesson in lessons:
        shown = lesson()
        print(f"\n== {lesson.__doc__}\n")
        print(shown.round(4) if isinstance(shown, pd.DataFrame) else shown)


if __name__ == "__main__":
    main(
        u_curve, best_degree_by_point, closed_forms, the_gap, ridge, ensembles, more_rows, affordable, without_the_truth
    )
