"""What a verdict concerns when it rests on one test set, or on scores alone."""

from careo.core.metrics import Metric
from careo.inference.fixed_test import FixedTest, is_fixed
from careo.report.document import Paragraph
from careo.report.voice import Voice
from careo.store.run import Run


def scope_of(run: Run, metric: Metric, say: Voice) -> list[Paragraph]:
    """Empty for predictions on many splits."""
    if not run.has_predictions:
        sizes = {"n_train": round(run.plan.train_sizes.mean()), "n_test": round(run.plan.test_sizes.mean())}
        return [Paragraph(say("outside.scope.scores", count=len(run.plan), **sizes), "aside")]
    if not is_fixed(run):
        return []
    fixed, rows = FixedTest(run, metric), len(run.plan.splits[0].test)
    seeds = sorted({fixed.seeds(name) for name in fixed.scored})
    if seeds[-1] == 1:
        sentences = [say("outside.scope.fitted", rows=rows)]
    else:
        counted = str(seeds[0]) if len(seeds) == 1 else say("common.range", low=seeds[0], high=seeds[-1])
        sentences = [say("outside.scope.seeds", rows=rows, seeds=counted)]
        if once := [name for name in fixed.scored if fixed.seeds(name) == 1]:
            sentences.append(say("outside.scope.one_seed", models=once, count=len(once)))
    if fixed.n_units < 2:
        method = "none"
    elif fixed.n_units < rows:
        method = "groups" if run.target.groups is not None else "time"
    else:
        method = "exact" if all(map(fixed.is_exact, fixed.scored)) else "bootstrap"
    return [Paragraph(" ".join([*sentences, say(f"outside.method.{method}", units=fixed.n_units)]), "aside")]
