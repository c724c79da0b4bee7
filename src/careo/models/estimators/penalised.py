"""Linear models with a penalty, solved to their optimum from the Gram matrix: quick where rows outnumber columns."""

import warnings
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold

from careo.core.arrays import Bools, Floats
from careo.models.estimators.compiled import compiled
from careo.models.estimators.design import (
    DecisionClassifier,
    Design,
    LinearOutputs,
    ProbabilityClassifier,
    Regressor,
    centred,
)

RIDGE_PENALTIES = np.logspace(-3, 5, 17)
# The lasso's penalties fall from the least that leaves every coefficient at zero to a thousandth of it.
_LASSO_SHARES = np.geomspace(1, 1e-3, 20)
_MOST_SWEEPS = 2000
# A sweep ends the descent if no coefficient's move changes the squared error by this share of the target's.
_SWEEP_TOLERANCE = 1e-11
_MOST_NEWTON_STEPS, _MOST_HALVINGS = 100, 30
# A Newton step that lowers the objective by less than this share ends the search.
_STEP_TOLERANCE = 1e-7
# A row that is fitted almost surely has next to no curvature, and would get an enormous working response.
_LEAST_CURVATURE = 1e-5


def penalty_of(C: float) -> dict[str, float]:
    """The keyword that gives `LogisticRegression` this C. From scikit-learn 1.10 it takes the inverse, alpha."""
    from sklearn.linear_model import LogisticRegression

    return {"alpha": 1 / C} if "alpha" in LogisticRegression().get_params() else {"C": C}


class _TunedRidge(LinearOutputs):
    """Ridge regression with the penalty that does best under leave-one-out, as scikit-learn's `RidgeCV`."""

    def _learn(self, design: Design) -> None:
        X, x_mean, root_weights, gram = design.centred
        targets = 2 * design.targets - 1 if design.n_classes > 2 else design.targets
        y_mean = np.average(targets, axis=0, weights=design.weights)
        Y = (targets - y_mean) * root_weights[:, None]
        spectrum, directions = np.linalg.eigh(gram)
        rotated = X @ directions
        products = rotated.T @ Y
        shrinkage = 1 / (np.maximum(spectrum, 0) + RIDGE_PENALTIES[:, None])
        leverages = shrinkage @ np.square(rotated).T + design.weights / design.weights.sum()
        errors = []
        for own_shrinkage, leverage in zip(shrinkage, leverages, strict=True):
            residuals = Y - rotated @ (own_shrinkage[:, None] * products)
            errors.append(np.vecdot(residuals, residuals) @ np.maximum(1 - leverage, 1e-12) ** -2)
        best = int(np.argmin(errors))
        coefficients = directions @ (shrinkage[best, :, None] * products)
        self.alpha_ = RIDGE_PENALTIES[best]
        self._keep(coefficients, y_mean - x_mean @ coefficients, design)


class RidgeTunedRegressor(_TunedRidge, Regressor):
    pass


class RidgeTunedClassifier(_TunedRidge, DecisionClassifier):
    pass


class LassoTuned(LinearOutputs, Regressor):
    """The lasso with the penalty that does best on shuffled folds, as scikit-learn's `LassoCV`."""

    def __init__(self, folds: int = 5) -> None:
        self.folds = folds

    def _learn(self, design: Design) -> None:
        X, x_mean, root_weights, _ = design.centred
        y_mean = np.average(design.y, weights=design.weights)
        # The moments of the columns, the target and the intercept. A fold's are taken out of the whole's.
        table = np.column_stack([X, (design.y - y_mean) * root_weights, root_weights])
        folds = KFold(self.folds, shuffle=True, random_state=0).split(table)
        by_fold = [(rows := table[test]).T @ rows for _, test in folds]
        whole = np.sum(by_fold, axis=0)
        penalties = _LASSO_SHARES * np.abs(whole[:-2, -2]).max() / whole[-1, -1]
        errors = np.zeros(len(penalties))
        for tested in by_fold:
            if 0 < tested[-1, -1] < whole[-1, -1]:
                to_residuals = _lasso_path(whole - tested, penalties)
                errors += np.vecdot(to_residuals @ tested, to_residuals) / tested[-1, -1]
        best = int(errors.argmin())
        coefficients = _lasso_path(whole, penalties[: best + 1])[-1, :-2, None]
        self.alpha_ = penalties[best]
        self._keep(coefficients, y_mean - x_mean @ coefficients, design)


def _lasso_path(moments: Floats, penalties: Floats) -> Floats:
    """For each penalty: the coefficients, -1 and the intercept, whose product with a row is its error."""
    weight, sums = moments[-1, -1], moments[-1, :-1]
    about_means = moments[:-1, :-1] - np.outer(sums, sums) / weight
    gram, products, squares = about_means[:-1, :-1].copy(), about_means[-1, :-1].copy(), about_means[-1, -1]
    path, coefficients = np.full((len(penalties), len(moments)), -1.0), np.zeros(len(gram))
    for solution, penalty in zip(path, penalties, strict=True):
        _descend(gram, products - gram @ coefficients, penalty * weight, _SWEEP_TOLERANCE * squares, coefficients)
        solution[:-2] = coefficients
    path[:, -1] = -(path[:, :-1] @ sums) / weight
    return path


@compiled
def _descend(gram: Floats, slopes: Floats, penalty: float, tolerance: float, coefficients: Floats) -> None:
    """Coordinate descent for the lasso, in place. `slopes` are the columns' products with the present residuals."""
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for j in range(len(gram)):
            alone = slopes[j] + gram[j, j] * coefficients[j]
            shrunk = alone - min(max(alone, -penalty), penalty)
            move = (shrunk / gram[j, j] if gram[j, j] > 0 else 0.0) - coefficients[j]
            if move:
                coefficients[j] += move
                for other in range(len(gram)):
                    slopes[other] -= move * gram[j, other]
                largest = max(largest, move * move * gram[j, j])
        if largest <= tolerance:
            return


class _Logistic(ProbabilityClassifier):
    """Minimises the summed log loss plus a penalty by Newton's method. Each of three or more classes meets the rest."""

    def _penalty(self, coefficients: Floats) -> float:
        raise NotImplementedError

    def _least_squares(self, X: Any, response: Floats, weights: Floats, start: Floats) -> Floats:
        """The coefficients, then the intercept, that minimise half the weighted squared error plus the penalty."""
        raise NotImplementedError

    def _learn(self, design: Design) -> None:
        if design.n_classes < 2:
            raise ValueError("the training rows hold only one class")
        labels = [1] if design.n_classes == 2 else range(design.n_classes)
        solutions = np.array([self._newton(design.X, design.y == label, design.weights) for label in labels])
        self.coef_, self.intercept_ = solutions[:, :-1], solutions[:, -1]

    def _outputs(self, X: Any) -> Floats:
        log_odds = X @ self.coef_.T + self.intercept_
        return expit(np.hstack([-log_odds, log_odds])) if len(self.coef_) == 1 else softmax(log_expit(log_odds), axis=1)

    def _newton(self, X: Any, positive: Bools, weights: Floats) -> Floats:
        signs = np.where(positive, 1.0, -1.0)
        solution, log_odds = np.zeros(X.shape[1] + 1), np.zeros(len(signs))
        lowest = np.log(2) * weights.sum()
        for _ in range(_MOST_NEWTON_STEPS):
            probability = expit(log_odds)
            curvature = np.maximum(probability * (1 - probability), _LEAST_CURVATURE)
            response = log_odds + (positive - probability) / curvature
            step = self._least_squares(X, response, weights * curvature, solution[:-1]) - solution
            for _ in range(_MOST_HALVINGS):
                tried = solution + step
                log_odds = X @ tried[:-1] + tried[-1]
                reached = self._penalty(tried[:-1]) - weights @ log_expit(signs * log_odds)
                if reached <= lowest:
                    break
                step /= 2
            solution, fall, lowest = tried, lowest - reached, reached
            if fall <= _STEP_TOLERANCE * lowest:
                break
        return solution


class LogisticRegressionByNewton(_Logistic):
    """For two classes, the optimum of scikit-learn's `LogisticRegression`."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def _penalty(self, coefficients: Floats) -> float:
        return float(coefficients @ coefficients / (2 * self.C))

    def _least_squares(self, X: Any, response: Floats, weights: Floats, start: Floats) -> Floats:
        X, mean, root_weights, gram = centred(X, weights)
        # Scaled to a unit diagonal, so that columns in different units cost no digits.
        sizes = np.sqrt(gram.diagonal() + 1 / self.C)
        matrix = gram / sizes / sizes[:, None]
        np.fill_diagonal(matrix, 1 + 1e-14)
        coefficients = np.linalg.solve(matrix, (response * root_weights) @ X / sizes) / sizes
        return np.append(coefficients, np.average(response, weights=weights) - mean @ coefficients)


class LassoLogistic(_Logistic):
    """Logistic regression with an L1 penalty.

    scikit-learn has no quick solver for this penalty that all supported releases offer without a warning.
    """

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def _penalty(self, coefficients: Floats) -> float:
        return float(self.alpha * np.abs(coefficients).sum())

    def _least_squares(self, X: Any, response: Floats, weights: Floats, start: Floats) -> Floats:
        X, mean, root_weights, gram = centred(X, weights)
        coefficients, tolerance = start.copy(), _SWEEP_TOLERANCE * float(weights @ np.square(response))
        _descend(gram, (response * root_weights) @ X - gram @ start, float(self.alpha), tolerance, coefficients)
        return np.append(coefficients, np.average(response, weights=weights) - mean @ coefficients)


class LassoLogisticOnWideTables(LassoLogistic):
    """The same model without a Gram matrix, which sparse and wide tables are too large for."""

    _takes_sparse, _is_thread_safe = True, False

    def _least_squares(self, X: Any, response: Floats, weights: Floats, start: Floats) -> Floats:
        from sklearn.linear_model import Lasso

        lasso = Lasso(self.alpha / weights.sum(), warm_start=True, tol=1e-5, max_iter=300)
        lasso.coef_ = start.copy()
        # An inexact step is still a step downhill, and the next one starts from it.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            lasso.fit(X, response, sample_weight=weights)
        return np.append(lasso.coef_, lasso.intercept_)
