"""Coefficients for models by splits, each with a bound on how far its predictions may be from a refit's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from careo.core.arrays import Bools, Floats, Ints
from careo.core.splits import Split
from careo.engines.linear import solvers
from careo.engines.linear.moments import FullMoments, Gram, Moments, full_moments, one_out_moments
from careo.engines.linear.outputs import LinearModels
from careo.engines.linear.solvers import solve_dependent
from careo.engines.scaling import scaler_is_unsure

_EPS = np.finfo(np.float64).eps
_PROBES = 3
# The probes give a typical error, not a bound: three of them fall 30 times short once in 20,000 draws.
_SAFETY = 30


@dataclass(frozen=True, eq=False)
class Fits:
    limit: float
    """The largest slack that is accepted."""
    coefficients: Floats
    """Models by splits by the Gram table's columns by outputs."""
    slack: Floats
    """Models by splits: how far a prediction may be off. Infinite where there is no answer."""
    training_mse: Floats
    """Models by splits, for one output. NaN unless the moments give it to eight digits."""
    training_variance: Floats
    """Of the output, for each split."""


class Fitter:
    """Tries the cheapest solver first, and the next one where the slack is too large."""

    def __init__(self, gram: Gram, models: LinearModels, *, scaled: bool, n_splits: int) -> None:
        self.gram, self.scaled, self._is_regression = gram, scaled, models.is_regression
        self.penalties, self.cutoffs, self._limit = models.penalties, models.cutoffs, models.allowed_slack
        self.probes = np.random.default_rng(0).standard_normal((gram.p, _PROBES))
        self._all_rows = [Split(len(gram.table), np.empty(0, dtype=int))]
        self.is_hopeless = False
        """Where even all rows together are far from solvable, trying each split would only delay its refit."""
        if n_splits > 2:
            self.is_hopeless = bool(np.isinf(self.fit(self._all_rows, leniency=100).slack).all())

    @np.errstate(all="ignore")
    def fit(self, splits: list[Split], leniency: float = 1) -> Fits:
        shape = (len(self.penalties), len(splits))
        coefficients = np.zeros((*shape, self.gram.table.shape[1], self.gram.q))
        fits = Fits(
            leniency * self._limit,
            coefficients,
            np.full(shape, np.inf),
            np.full(shape, np.nan),
            np.full(len(splits), np.nan),
        )
        # Behind a scaler the penalty changes with the split, so the closed form holds only without one.
        one_out = all(len(split.test) == 1 and split.listed_train is None for split in splits)
        if one_out and not (self.scaled and (self.penalties.any() or self.cutoffs.any())):
            moments = one_out_moments(self.gram, self._whole, splits)
            attempt = _Attempt(self, moments, splits, fits, np.arange(len(splits)))
            attempt.offer(solvers.one_row_out(self._whole.upper[0], moments.removed, self.penalties, attempt.sides()))
        open_splits = np.flatnonzero((fits.slack > fits.limit).any(axis=0))
        step = max(1, 2_000_000 // self.gram.table.shape[1] ** 2)
        for start in range(0, len(open_splits), step):
            at = open_splits[start : start + step]
            self._fit_in_full([splits[i] for i in at], fits, at)
        return fits

    @cached_property
    def _whole(self) -> FullMoments:
        return full_moments(self.gram, self._all_rows)

    def _fit_in_full(self, splits: list[Split], fits: Fits, at: Ints) -> None:
        moments = full_moments(self.gram, splits)
        attempt = _Attempt(self, moments, splits, fits, at)
        units = attempt.units
        if len(self.penalties) > 2 + self.gram.p / 20 and np.isfinite(moments.matrix).all():
            # Its rounding errors follow the largest eigenvalue, where Cholesky's follow each feature's own scale.
            blur = attempt.trace[:, None] * units**2
            attempt.offer(solvers.all_by_eigenvalues(moments.matrix, units, self.penalties, attempt.sides(blur)), blur)
        if (wanted := attempt.open()).any():
            attempt.offer(solvers.each_by_cholesky(moments.upper, units, self.penalties, attempt.sides(), wanted))
        unpenalised = attempt.open() & (self.penalties == 0)[:, None]
        for split in np.flatnonzero(unpenalised.any(axis=0)).tolist():
            attempt.refine_on_rows(split, moments.matrix[split], unpenalised[:, split])
        if self._is_regression:
            self._add_training_errors(moments, fits, at)

    def _add_training_errors(self, moments: FullMoments, fits: Fits, at: Ints) -> None:
        p = self.gram.p
        slopes = fits.coefficients[..., 0][:, at, :p].transpose(1, 2, 0)
        squares = moments.squares[:, p:] + (slopes * (moments.matrix @ slopes - 2 * moments.cross)).sum(axis=1)
        size = np.sqrt(moments.magnitude[:, p:]) + (np.sqrt(moments.magnitude[:, None, :p]) @ np.abs(slopes))[:, 0]
        fits.training_mse[:, at] = np.where(squares > 1e8 * _EPS * size**2, squares, np.nan).T / moments.weight
        fits.training_variance[at] = moments.squares[:, p] / moments.weight


class _Attempt:
    """Judges solutions for some splits, and writes the good ones into `fits` at the positions `at`."""

    def __init__(self, fitter: Fitter, moments: Moments, splits: list[Split], fits: Fits, at: Ints) -> None:
        self.fitter, self.moments, self.splits, self.fits, self.at = fitter, moments, splits, fits, at
        self.gram, p = fitter.gram, fitter.gram.p
        self.varies = moments.squares[:, :p] > 0
        sizes = np.array([split.n_train for split in splits])
        self.sound = moments.sound & (sizes > p + 1) & (moments.weight > 0)
        self.units = np.ones(self.varies.shape)
        if fitter.scaled:
            variance = self._unweighted_variance()
            self.sound &= ~scaler_is_unsure(variance, self.gram.origin[:p], sizes[:, None]).any(axis=1)
            self.units = np.sqrt(np.where(self.varies, variance, 1))
        self.trace = (moments.squares[:, :p] / self.units**2).sum(axis=1)

    def open(self) -> Bools:
        return (self.fits.slack[:, self.at] > self.fits.limit) & self.sound

    def sides(self, blur: Floats | float = 0.0) -> Floats:
        """The outputs' products; probes the size of the rounding errors; for a cutoff, the smallest singular value."""
        probes = self.fitter.probes * self.varies[:, :, None]
        sizes = [np.sqrt(self.moments.magnitude[:, : self.gram.p] + blur)]
        sizes += [self.units] if self.fitter.cutoffs.any() else []
        return np.concatenate([self.moments.cross, *(probes * size[:, :, None] for size in sizes)], axis=2)

    def offer(self, solutions: Floats, blur: Floats | float = 0.0) -> None:
        slack = self._slack(solutions, blur)
        if (cutoffs := self.fitter.cutoffs).any():
            inverse = np.linalg.norm(solutions[..., -_PROBES:] * self.units[:, :, None], axis=2).max(axis=-1)
            slack[~(_SAFETY * inverse * self.trace * cutoffs[:, None] ** 2 < 1)] = np.inf
        model, split = np.nonzero(self.open() & (slack <= self.fits.limit))
        self._keep(model, split, solutions[model, split, :, : self.gram.q], slack[model, split])

    def refine_on_rows(self, split: int, matrix: Floats, models: Bools) -> None:
        gram, units, varies, cutoffs = self.gram, self.units[split], self.varies[split], self.fitter.cutoffs
        rounding, values = 0.0, np.zeros(1)
        if cutoffs[models].any() and varies.any():
            values = np.linalg.eigvalsh((matrix / units / units[:, None])[varies][:, varies])
            rounding = _EPS * _SAFETY * (self.moments.magnitude[split, : gram.p] / units**2)[varies].max()
        # LinearRegression's answer is ours only if all that it drops is exactly null.
        near_the_cut = (values - rounding <= 2 * cutoffs[:, None] ** 2 * values[-1]) & (cutoffs[:, None] > 0)
        models = models & ~(near_the_cut & (values > 10 * rounding)).any(axis=1)
        if not models.any():
            return
        weights = gram.training_weights(self.splits[split])
        solved = solve_dependent(gram, matrix, self.moments.cross[split], weights, units, varies)
        if solved is None:
            return
        drift = np.ptp(gram.table[:, : gram.p] @ solved.rounding, axis=0).max()
        slack = _SAFETY * drift + self._summing_error(solved.coefficients)
        models = models & (near_the_cut.sum(axis=1) <= solved.n_null)
        if slack <= self.fits.limit:
            self._keep(np.flatnonzero(models), np.array([split]), solved.coefficients[None], np.array([slack]))

    def _slack(self, solutions: Floats, blur: Floats | float) -> Floats:
        gram, magnitude = self.gram, self.moments.magnitude
        coefficients, probed = solutions[..., : gram.q], solutions[..., gram.q : gram.q + _PROBES]
        size = np.sqrt((magnitude[:, None, : gram.p] + np.atleast_2d(blur)[:, None]) @ coefficients**2)[..., 0, :]
        size = (size + np.sqrt(magnitude[:, gram.p :])).max(axis=-1)
        drift = (gram.reach @ np.abs(probed)).max(axis=-1) + 1 / np.sqrt(self.moments.weight)
        return _EPS * _SAFETY * drift * size + self._summing_error(coefficients)

    def _summing_error(self, coefficients: Floats) -> Floats:
        """A refit predicts by adding up terms as large as the raw features and target."""
        gram = self.gram
        return 8 * _EPS * (gram.size @ np.abs(coefficients) + np.abs(gram.origin[gram.p :])).max(axis=-1)

    def _keep(self, model: Ints, split: Ints, coefficients: Floats, slack: Floats) -> None:
        p, mean, at = self.gram.p, self.moments.mean[split], self.at[split]
        intercepts = self.gram.origin[p:] + mean[:, p:] - (mean[:, None, :p] @ coefficients)[:, 0]
        self.fits.coefficients[model, at, :p], self.fits.coefficients[model, at, -1] = coefficients, intercepts
        self.fits.slack[model, at] = slack

    def _unweighted_variance(self) -> Floats:
        """Weights reach a pipeline's last step, not its scaler."""
        gram = self.gram
        if gram.weights is None:
            return self.moments.squares[:, : gram.p] / self.moments.weight[:, None]
        return np.array([gram.table[split.train, : gram.p].var(axis=0) for split in self.splits]) * self.varies
