"""What the models cost: measured in a run, or estimated before one. Times decide nothing."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from careo.core.dataset import take_rows
from careo.core.model_kinds import final_step
from careo.core.plain import Note
from careo.core.splits import Split, SplitPlan
from careo.render.document import Paragraph, Section, Table
from careo.render.progress import Progress
from careo.render.translator import Translator
from careo.store.run import Run

if TYPE_CHECKING:
    from careo.execution.experiment import Experiment

_OUR_FORESTS = {"RandomForestClassifier": "ForestClassifier", "RandomForestRegressor": "ForestRegressor"}
_SECONDS_OF_A_LONG_RUN = 20
# A trial fits on up to so many rows, and on a quarter of them, to see how its time grows.
_TRIAL_ROWS, _TRIAL_CELLS = 4000, 200_000
# Beyond the trial, time grows with the rows to this power.
_GROWTH = {"KNeighbors": 2.0, "SV": 2.0, "TransformedTarget": 2.0, "Forest": 1.1, "Tree": 1.1}


def timings(run: Run) -> pd.DataFrame:
    seconds = pd.Series([run.seconds(name) for name in run.names], pd.Index(run.names, name="model"))
    return pd.DataFrame({"seconds": seconds, "share": seconds / seconds.sum()})


def timings_section(run: Run, say: Translator) -> Section:
    known = timings(run).dropna().sort_values("seconds", ascending=False)
    if known.empty:
        return Section("", [])
    header = [say("comparison.model"), say("running.timings.seconds"), say("running.timings.share")]
    rows = [[str(name), say.number(own["seconds"], 2), say.percent(own["share"])] for name, own in known.iterrows()]
    advice = [Paragraph(say.note(note), "aside") for note in faster_models(run)]
    return Section(
        say("running.timings.title"), [Table(header, rows, footnotes=[say("running.timings.note")]), *advice]
    )


def faster_models(run: Run) -> list[Note]:
    """For a user's own scikit-learn forests, where they were most of a long run."""
    forests = [model for model in run.models if final_step(model) in _OUR_FORESTS and not model.built_in]
    if not forests:
        return []
    table = timings(run)
    share = float(table["share"][[model.name for model in forests]].sum())
    if table["seconds"].sum() * len(run.plan) < _SECONDS_OF_A_LONG_RUN or share <= 0.5:
        return []
    values = {"model": [model.name for model in forests[:3]], "share": f"{share:.0%}"}
    return [Note("running.slow_forest", values | {"ours": _OUR_FORESTS[final_step(forests[0])]})]


def estimated_seconds(experiment: "Experiment") -> float:
    """For one split of the built-in models on one core, from trial fits on samples of its rows."""
    built_in = tuple(candidate for candidate in experiment.candidates if candidate.built_in)
    if not built_in:
        return 0.0
    workers = replace(experiment.workers, n_jobs=1, progress=Progress(False))
    experiment = replace(experiment, candidates=built_in, workers=workers)
    n_train = float(experiment.plan.train_sizes.mean())
    most = max(min(_TRIAL_ROWS, _TRIAL_CELLS // experiment.data.X.shape[1]), 200)
    size = int(min(n_train, most))
    _trial(experiment, min(size, 100))  # Loads the code.
    seconds = _trial(experiment, size)
    if n_train <= most:
        return float(seconds.sum())
    growing = np.maximum(seconds - _trial(experiment, size // 4), seconds / 10) * 4 / 3
    steps = [final_step(candidate.info()) for candidate in built_in]
    powers = np.array([next((power for kind, power in _GROWTH.items() if kind in step), 1.0) for step in steps])
    return float((seconds + growing * ((n_train / size) ** powers - 1)).sum())


def _trial(experiment: "Experiment", n_train: int) -> "pd.Series[float]":
    """Each model's seconds on a sample of the last split."""
    from careo.execution.schedule import execute

    data, split, rng = experiment.data, experiment.plan.splits[-1], np.random.default_rng(0)
    n_test = max(round(n_train * len(split.test) / split.n_train), 1)
    train, test = (
        np.sort(rng.permutation(rows)[:size]) for rows, size in ((split.train, n_train), (split.test, n_test))
    )
    rows = np.concatenate([train, test])
    sample = replace(data, X=take_rows(data.X, rows), target=data.target.take(rows), n_holdout=0)
    plan = SplitPlan((Split(len(rows), np.arange(len(train), len(rows))),))
    return timings(execute(replace(experiment, data=sample, plan=plan)))["seconds"].fillna(0)
