"""A model looks better on its training rows than one that clearly beats it on new rows."""

from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.wording import Wording
from careo.inference.standings import Standing

_MOST_MODELS_TESTED = 20


def check(context: RuleContext) -> Finding | None:
    guaranteed = context.finding("guaranteed-training-score")
    rows = [row for row in context.learners if not guaranteed or row.name not in guaranteed.models]

    def train(row: Standing) -> float:
        # The user has seen the training scores of their own split, if they brought one.
        return row.holdout_train if context.run.holdout else row.train

    def looks_better(row: Standing, rival: Standing) -> bool:
        return context.loss(train(row)) < context.loss(train(rival)) and not context.is_perfect(train(rival))

    suspects = []
    for place, row in enumerate(rows):
        if not row.best and (passed := [rival for rival in rows[:place] if looks_better(row, rival)]):
            suspects.append((len(passed), row, passed[0]))
    suspects.sort(key=lambda suspect: -suspect[0])
    cases = {
        row.name: {
            "train": train(row),
            "test": row.mean,
            "rival": rival.name,
            "rival_train": train(rival),
            "rival_test": rival.mean,
            "train_rank": 1 + sum(looks_better(other, row) for other in rows),
            "test_rank": 1 + rows.index(row),
        }
        for _, row, rival in suspects[:_MOST_MODELS_TESTED]
        if context.is_worse(row.name, rival.name)
    }
    if not cases:
        return None
    values = {**next(iter(cases.values())), "by_model": cases}
    return Finding("misleading-training-rank", "info", list(cases), values=values)


def _sentences(words: Wording) -> list[str]:
    return [words("found", **words.scores("train", "test", "rival_train", "rival_test")), *words.others()]


RULE = Rule("misleading-training-rank", "scores", check, _sentences)
