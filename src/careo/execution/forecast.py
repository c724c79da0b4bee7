"""What can be said of a run while it works: the time left, and a provisional ranking."""

import time

import numpy as np

from careo.core.splits import HOLDOUT
from careo.execution.experiment import Experiment
from careo.render.progress import Bar
from careo.store.pieces import Piece

_SECONDS_BETWEEN_UPDATES = 0.2
_MOST_MODELS_SHOWN = 8


class Forecast:
    """Models differ a thousandfold in cost, so the time left comes from each one's own pace."""

    def __init__(self, experiment: Experiment, bar: Bar, cores: int, *, only_counts: bool = False) -> None:
        """With `only_counts`, the bar spans other runs too, and is told only how many fits finish."""
        self._only_counts = only_counts
        self._experiment, self._bar, self._cores = experiment, bar, cores
        names = [candidate.name for candidate in experiment.candidates]
        self._done, self._due = dict.fromkeys(names, 0), dict.fromkeys(names, 0)
        self._paces: dict[str, list[float]] = {name: [] for name in names}
        self._scores: dict[str, dict[int, float]] = {name: {} for name in names}
        self._started, self._last_shown, self._seconds_of_work = time.perf_counter(), 0.0, 0.0
        self._may_go_on = False

    def expect(self, models: list[str], n_splits: int, *, may_go_on: bool) -> None:
        """These models get so many more splits. Whether yet more follow may depend on their scores."""
        for model in models:
            self._due[model] += n_splits
        self._may_go_on = may_go_on
        self._show()

    def skip(self, model: str, n_splits: int) -> None:
        """These were stored already."""
        self._done[model] += n_splits

    def note(self, piece: Piece) -> None:
        record, key = piece.record, ("test", self._experiment.metrics[0].name)
        self._done[piece.model] += record.n_fits
        self._bar.advance(record.n_fits)
        self._seconds_of_work += record.seconds
        if record.n_fits:
            self._paces[piece.model].append(record.seconds / record.n_fits)
        self._scores[piece.model] |= zip(record.splits, record.scores.get(key, ()), strict=False)  # type: ignore[arg-type]
        if time.perf_counter() > self._last_shown + _SECONDS_BETWEEN_UPDATES or self._done == self._due:
            self._show()

    def seconds_left(self) -> float | None:
        """None until every model with work left has been timed."""
        left = {model: due - self._done[model] for model, due in self._due.items() if due > self._done[model]}
        if not all(self._paces[model] for model in left):
            return None
        # The median, since a first fit also loads code.
        work = sum(count * np.quantile(self._paces[model], 0.5, method="lower") for model, count in left.items())
        # A cluster's threads show only in how much it gets done.
        at_once = max(self._cores, self._seconds_of_work / (time.perf_counter() - self._started))
        return float(work / at_once)

    def ranking(self) -> tuple[int, list[tuple[str, float]]]:
        """The number of splits that all models with any score share, and their means on those, best first."""
        scored = {
            model: known
            for model, scores in self._scores.items()
            if (known := {split: score for split, score in scores.items() if split != HOLDOUT and np.isfinite(score)})
        }
        shared = set.intersection(*map(set, scored.values())) if scored else set()
        means = {model: float(np.mean([own[split] for split in shared])) for model, own in scored.items() if shared}
        return len(shared), sorted(means.items(), key=lambda each: self._experiment.metrics[0].sign * each[1])

    def _show(self) -> None:
        if self._only_counts or not self._bar.is_shown:
            return
        self._last_shown, say = time.perf_counter(), self._bar.say
        left, metric = self.seconds_left(), self._experiment.metrics[0]
        key = "running.left_at_least" if self._may_go_on else "running.left"
        status = say("running.timing") if left is None else say(key, time=say.duration(left))
        n_splits, ranking = self.ranking()
        lines = [f"  {say.score(mean, metric):>10}  {model}" for model, mean in ranking[:_MOST_MODELS_SHOWN]]
        heading = say("running.provisional", metric=say.metric(metric), count=n_splits)
        self._bar.show(sum(self._done.values()), sum(self._due.values()), status, [heading, *lines] if lines else [])
