"""What a full report adds to the verdict: every pair, consistency, and the method in a paper's words."""

import json
import math
from collections.abc import Iterator

import numpy as np

from careo.comparison.report.answer import mended_sentence
from careo.comparison.report.board import Board
from careo.comparison.units import beyond_rounding, gap_text
from careo.core.arrays import Ints
from careo.core.candidate import ModelInfo
from careo.core.metrics import BUILT_IN, BuiltInMetric, Metric
from careo.core.model_kinds import final_step, is_baseline
from careo.core.simplicity import spec_of
from careo.inference.consistency import consistency
from careo.inference.evidence import evidence
from careo.inference.fixed.intervals import is_fixed
from careo.inference.standings import pairs
from careo.render.document import Paragraph, Section, Table
from careo.render.methods import methods_sections
from careo.render.translator import MISSING, Translator
from careo.store.run import Run

_MOST_PAIRS = 45
_HOLM = (
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6, 65–70."
)
_LAZARUS = (
    "Lazarus, E., Lewis, D. J., Stock, J. H. and Watson, M. W. (2018). HAR inference: recommendations for practice. "
    "Journal of Business & Economic Statistics, 36, 541–559."
)
_WESTFALL = "Westfall, P. H. and Young, S. S. (1993). Resampling-Based Multiple Testing. Wiley."
_NADEAU = "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. Machine Learning, 52, 239–281."
_BAYLE = (
    "Bayle, P., Bayle, A., Janson, L. and Mackey, L. (2020). Cross-validation confidence intervals for test error. "
    "Advances in Neural Information Processing Systems, 33, 16339–16350."
)

_MOST_NAMED = 12


def pairs_section(run: Run, metric: Metric, say: Translator, *, whole: bool = False) -> Section:
    """With many models only the leader's pairs, which come first, unless the `whole` table is wanted."""
    found = evidence(run, metric)
    count = math.comb(len(found.names), 2)
    shown = pairs(run, metric, first=count if whole or count <= _MOST_PAIRS else len(found.names) - 1)
    if found.reason or not shown:
        return Section(say("verdict.pairs.title"), [])
    rows = []
    for pair in shown:
        precision = (pair.high - pair.low) / 2
        low, high = (_gap_text(end, run, metric, precision, say, unit=False) for end in (pair.low, pair.high))
        rows.append(
            [
                say("verdict.pairs.pair", a=pair.a, b=pair.b),
                _gap_text(pair.estimate, run, metric, precision, say),
                MISSING if math.isnan(precision) else say("common.range", low=low, high=high),
                f"< {say.fixed(0.001, 3)}"
                if pair.p_value < 0.001
                else MISSING
                if math.isnan(pair.p_value)
                else say.fixed(pair.p_value, 3),
                say(f"verdict.outcome.{pair.outcome}"),
            ]
        )
    header = [say(f"verdict.pairs.{key}") for key in ("models", "gap", "interval", "p", "outcome")]
    notes = [
        say("verdict.pairs.note", count=count),
        *([say("verdict.pairs.cut", shown=len(shown), count=count)] if len(shown) < count else []),
    ]
    return Section(say("verdict.pairs.title"), [Table(header, rows, footnotes=notes)])


def _gap_text(gap: float, run: Run, metric: Metric, precision: float, say: Translator, *, unit: bool = True) -> str:
    return gap_text(beyond_rounding(gap, run, metric), metric, precision, say, unit=unit)


def consistency_section(run: Run, metric: Metric, say: Translator) -> Section:
    results = [each for each in consistency(run, metric) if not math.isnan(each.variance)]
    if not results:
        return Section(say("verdict.consistency.title"), [])
    precision = max(math.sqrt(each.variance) for each in results)
    rows = []
    for each in results:
        low, high = (_gap_text(end, run, metric, precision, say, unit=False) for end in (each.gap_low, each.gap_high))
        change = each.prediction_change
        rows.append(
            [
                each.name,
                _gap_text(math.sqrt(each.variance), run, metric, precision, say, unit=False),
                _gap_text(math.sqrt(each.variance_from_test_size), run, metric, precision, say, unit=False),
                say.number(beyond_rounding(change, run, BUILT_IN["mae"]))
                if run.target.classes is None
                else say.percent(change, 1),
                say.percent(each.wins),
                MISSING if each is results[0] else say("common.range", low=low, high=high),
            ]
        )
    change_key = "spread" if run.target.classes is None else "change"
    header = [say(f"verdict.consistency.{key}") for key in ("model", "sd", "from_size", change_key, "wins", "gaps")]
    notes = [say("verdict.consistency.in_points")] if metric.traits.is_percent else []
    notes += [say(f"verdict.consistency.{change_key}_note"), say("verdict.consistency.wins_note")]
    return Section(
        say("verdict.consistency.title"),
        [Paragraph(say("verdict.consistency.reading")), Table(header, rows, footnotes=notes)],
    )


def method_sentences(run: Run, metric: Metric, say: Translator) -> list[str]:
    found = evidence(run, metric)
    if found.reason:
        return [say(f"verdict.reason.{found.reason}")]
    sentences = [say(f"verdict.method.{found.method}")] if found.method in ("corrected_t", "fixed_test") else []
    if not sentences:
        how = say("verdict.method.influence" if isinstance(metric, BuiltInMetric) else "verdict.method.jackknife")
        if "time" in found.method:
            sentences = [say(f"verdict.method.{found.method}", how=how)]
        else:
            sentences = [say("verdict.method.units", how=how, units=say(f"verdict.units.{found.method}"))]
    if len(found.names) > 2:
        sentences.append(say("verdict.method.best_set", correction=say(f"verdict.method.{found.correction}")))
    return sentences


def method_references(run: Run, metric: Metric) -> list[str]:
    """Those that `method_sentences` cites."""
    found = evidence(run, metric)
    if found.reason:
        return []
    cited = {"corrected_t": [_NADEAU], "fixed_test": []}.get(found.method, [_BAYLE, _NADEAU])
    if "time" in found.method:
        cited = [_LAZARUS]
    return cited + ([_HOLM if found.correction == "holm" else _WESTFALL] if len(found.names) > 2 else [])


def comparison_methods(board: Board) -> list[Section]:
    run, say = board.run, board.say
    metric = say("methods.metric", metric=say.metric_in_full(board.metric))
    mended = [mended_sentence(board.repair, say, "methods.mended")] if board.repair else []
    sentences = [*_data(run, say), *mended, *_preparation(run, say), *_tuning(run, say), *_plan(run, say), metric]
    sentences += method_sentences(run, board.metric, say)
    references = method_references(run, board.metric)
    return methods_sections(say, sentences, references, seed=run.origin.seed, versions=run.origin.versions)


def _data(run: Run, say: Translator) -> Iterator[str]:
    target = run.target
    yield say("methods.models", count=len(run.names), models=say.listing(run.names, _MOST_NAMED))
    if not run.origin.stand_ins and run.origin.has_target:
        yield say(f"methods.{target.task}", rows=target.n_rows, classes=target.n_classes)
    if target.weights is not None:
        yield say("methods.weights")


def _preparation(run: Run, say: Translator) -> Iterator[str]:
    """What came before each model's last step."""
    learners = [model for model in run.models if not is_baseline(model)]
    prepared = [model for model in learners if "Preparation" in model.steps]
    if prepared:
        scaled = any(
            value is True
            for model in prepared
            for path, value in model.parameters.items()
            if path.endswith("preparation__scale")
        )
        yield say("methods.prepared" if scaled else "methods.prepared_unscaled", models=_some(prepared, learners, say))
    by_steps: dict[tuple[str, ...], list[ModelInfo]] = {}
    for model in learners:
        if steps := tuple(step for step in model.steps[:-1] if step != "Preparation"):
            by_steps.setdefault(steps, []).append(model)
    for steps, models in list(by_steps.items())[:_MOST_NAMED]:
        yield say("methods.steps", models=_some(models, learners, say), steps=steps)
    if prepared or by_steps:
        yield say("methods.in_training")
    if run.target.costs is not None:
        yield say("methods.costs")


def _tuning(run: Run, say: Translator) -> Iterator[str]:
    if run.origin.source != "fits":
        return
    searched: dict[str, set[str]] = {}
    for incident in run.incidents("choice"):
        searched.setdefault(incident.model, set()).update(
            name.rpartition("__")[2] for name in json.loads(incident.message)
        )
    tuned = [
        f"{model.name} ({', '.join(sorted(searched[model.name]))})" if model.name in searched else model.name
        for model in run.models
        if model.name in searched or _tunes_itself(model, run)
    ]
    if tuned:
        yield say("methods.tuned", models=say.listing(tuned, _MOST_NAMED), count=len(tuned))
    if len(tuned) < len(run.models):
        yield say("methods.others_fixed" if tuned else "methods.fixed")


def _tunes_itself(model: ModelInfo, run: Run) -> bool:
    """The built-in ridge, and the lasso for numbers, choose their penalty unless they are given one."""
    spec, last = spec_of(model), final_step(model)
    if spec == "ridge" or (spec == "lasso" and run.task == "regression"):
        return True
    return last.endswith("CV") and not last.startswith("Calibrated")


def _some(models: list[ModelInfo], learners: list[ModelInfo], say: Translator) -> str:
    if len(models) == len(learners) > 1:
        return say("methods.every_model")
    return say.listing([model.name for model in models], _MOST_NAMED)


def _plan(run: Run, say: Translator) -> Iterator[str]:
    plan = run.plan
    sizes = {"train": _span(plan.train_sizes, say), "test": _span(plan.test_sizes, say)}
    repeats = 0 if plan.repeats is None else int(plan.repeats[-1]) + 1
    if run.origin.seeds and is_fixed(run):
        yield say("methods.seeds", count=len(plan), **sizes)
    elif len(plan) == 1:
        yield say("methods.single" if plan.train_sizes[0] else "methods.test_only", **sizes)
    elif plan.kind == "leave-one-out":
        yield say("methods.leave_one_out", count=len(plan))
    elif repeats and run.has_predictions and plan.train_sizes.min():
        yield say("methods.folds", count=repeats, folds=len(plan) // repeats, **sizes)
    else:
        kind = plan.kind if plan.kind in ("monte-carlo", "forward") else "given"
        yield say(f"methods.{kind}", count=len(plan), **sizes)
    if run.target.groups is not None:
        yield say("methods.groups", count=len(np.unique(run.target.groups)))
    if plan.holdout is not None:
        yield say("methods.holdout", train=plan.holdout.n_train, test=len(plan.holdout.test))


def _span(sizes: Ints, say: Translator) -> str:
    low, high = int(sizes.min()), int(sizes.max())
    return say.fixed(low) if low == high else say("common.range", low=low, high=high)
