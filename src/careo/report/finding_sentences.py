"""The sentence that states each finding, from its figures."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from careo.core.metrics import BUILT_IN, Metric
from careo.findings.finding import Finding
from careo.inference.standings import standings
from careo.report.voice import Voice, catalogue
from careo.store.run import Run

_MOST_NAMES = 3
_SIGNIFICANT = 0.05

_RARE = 0.2


@dataclass(frozen=True)
class Wording:
    run: Run
    finding: Finding
    say: Voice

    @property
    def metric(self) -> Metric:
        return self.run.metric()

    @property
    def values(self) -> Mapping[str, Any]:
        return self.finding.values

    def __call__(self, name: str, /, **values: Any) -> str:
        """The finding's message of this name; one written for its `case` comes first."""
        finding = self.finding
        for_case = f"{name}-{self.values.get('case')}"
        name = for_case if for_case in catalogue(self.say.lang, "findings")[finding.code] else name
        known = {
            **self.values,
            "metric": self.say.metric(self.metric),
            "model": finding.models[0] if finding.models else "",
            "models": self.few(finding.models),
            "columns": self.columns(finding.columns),
            "count": len(finding.columns or finding.models),
        }
        return self.say(f"findings.{finding.code}.{name}", **known | values)

    def few(self, names: Iterable[Any]) -> str:
        return self.say.listing(names, most=_MOST_NAMES)

    def columns(self, names: Iterable[Any]) -> str:
        """Columns with no header have only positions, which must not read as quantities."""
        return self.few(self.say("findings.position", n=name) if name.isdigit() else name for name in map(str, names))

    def score(self, value: float | None) -> str:
        """As precise as the ranking, but to two or three significant digits."""
        leader = standings(self.run, self.metric)[0]
        reach = (leader.high - leader.low) / 2
        if value == 0:
            return self.say.score(value, self.metric, 10)
        precision = min(max(reach, abs(value) / 10), abs(value)) if value and reach > 0 else None
        return self.say.score(value, self.metric, precision)

    def scores(self, *keys: str) -> dict[str, str]:
        return {key: self.score(self.values[key]) for key in keys}

    def others(self) -> list[str]:
        rest = self.finding.models[1:]
        return [self.say("findings.also", models=self.few(rest))] if rest else []


def noticed(wording: Wording) -> list[str]:
    return _SENTENCES[wording.finding.code](wording)


def _as_given(words: Wording) -> list[str]:
    return [words("found")]


def _guaranteed(words: Wording) -> list[str]:
    reasons = [words(reason) for reason in dict.fromkeys(words.values["reasons"].values())]
    return [words("found", reasons="; ".join(reasons))]


def _below_train(words: Wording) -> list[str]:
    chance = words.values["chance"]
    shown = words.say.percent(max(chance or 0, 0.01))
    luck = [] if chance is None else [words("chance" if chance >= _SIGNIFICANT else "no-chance", chance=shown)]
    return [words("found", **words.scores("test", "train")), *luck, *words.others()]


def _atypical(words: Wording) -> list[str]:
    values = words.values
    extreme = values["as_extreme"]
    place = words("beyond-some" if extreme else "beyond-all", count=extreme)
    sentences = [words(values["side"], **words.scores("holdout", "mean")), place, *words.others()]
    if (p_value := values["rows_differ_p"]) is not None:
        kind = "alike" if p_value > _SIGNIFICANT else "differ-in" if words.finding.columns else "differ"
        sentences.append(words(kind, p=words.say.number(p_value, 2)))
    return sentences


def _gap(words: Wording) -> list[str]:
    values, (worse, better) = words.values, words.finding.models

    def shown(side: str) -> str:
        first, second = map(words.score, values[side])
        ratio = values[f"{side}_ratio"]
        # For a metric such as accuracy the ratio is that of the shortfalls, which the two scores do not show.
        if ratio is None or ratio < 1 or words.metric.higher_is_better:
            return words("against", first=first, second=second)
        return words("times", ratio=words.say.number(ratio, 2), first=first, second=second)

    return [words("found", worse=worse, better=better, single=shown("holdout"), repeated=shown("repeated"))]


def _training_rank(words: Wording) -> list[str]:
    return [words("found", **words.scores("train", "test", "rival_train", "rival_test")), *words.others()]


def _overfitting(words: Wording) -> list[str]:
    train, test = ([words.score(value) for value in words.values[side]] for side in ("train", "test"))
    found = words("found", train_from=train[0], train_to=train[1], test_from=test[0], test_to=test[1])
    rest = [family["best"] for family in words.values["families"][1:]]
    return [found, *([words("others", models=words.few(dict.fromkeys(rest)))] if rest else [])]


def _unstable(words: Wording) -> list[str]:
    changes, say = words.values["changes"], words.say
    shown = say.percent(changes) if words.values["case"] == "classification" else say.number(changes)
    return [words("found", changes=shown, share=say.percent(min(words.values["share"], 1))), *words.others()]


def _baseline(words: Wording) -> list[str]:
    sentences = [words("found", **words.scores("score", "baseline"))]
    if "wins" in words.values:
        sentences.append(words("won-windows" if words.values["advice"] == "more-windows" else "won"))
    if words.metric in (BUILT_IN["error"], BUILT_IN["accuracy"]):
        error = 1 - words.values["baseline"] if words.metric.higher_is_better else words.values["baseline"]
        sentences += [words("rare")] if error < _RARE else []
    return sentences


def _imbalanced(words: Wording) -> list[str]:
    values, say = words.values, words.say
    suited = BUILT_IN[values["suited"]]
    scores = [f"{name} ({say.score(mean, suited)})" for name, mean in values["ranking"].items()]
    ranking = words("ranking", suited=say.metric(suited), ranking=words.few(scores))
    return [words("found", share=say.percent(values["share"], 1), label=str(values["label"])), ranking]


def _few_errors(words: Wording) -> list[str]:
    if words.values["case"] == "class":
        sizes = [f"{label} ({size})" for label, size in words.values["classes"].items()]
        return [words("found", classes=words.few(sizes), count=len(sizes))]
    errors = round(words.values["errors"])
    return [words("found" if words.values["errors"] else "none", count=max(errors, 1)), *words.others()]


def _heavy_tail(words: Wording) -> list[str]:
    values = words.values
    rows = words.say.listing(map(str, values["rows"]))
    return [words("found", count=values["count"], share=words.say.percent(values["share"]), rows=rows), *words.others()]


def _collinear(words: Wording) -> list[str]:
    values, say = words.values, words.say
    inflation = say.number(next(iter(values["inflation"].values())), 2)
    worst = words.columns(words.finding.columns[:_MOST_NAMES])
    condition = say.number(values["condition_number"], 2)
    prefix = "penalised-" if values.get("penalised") else ""
    opening = f"{prefix}found" if values["case"] == "exact" else "found"
    sentences = [words(opening, columns=worst, count=values["count"], inflation=inflation, condition=condition)]
    remedies = {prefix + name if name == "ridge" else name: remedy for name, remedy in values["remedies"].items()}
    if tried := [words(name, score=words.score(remedy["score"])) for name, remedy in remedies.items()]:
        sentences.append(words("tried", count=values["splits"], score=words.score(values["score"]), tried=tried))
    return sentences


def _rank_loss(words: Wording) -> list[str]:
    priced = [words("priced", **words.scores("score", "repaired"))] if "score" in words.values else []
    return [words("found"), *priced, *words.others()]


def _leak(words: Wording) -> list[str]:
    explained = min(1 - words.values["unexplained"], 1)
    return [words("found", explained=words.say.percent(explained, 0 if explained > 0.9995 else 1))]


def _with_share(words: Wording) -> list[str]:
    return [
        words("sampled" if words.values.get("sampled") else "found", share=words.say.percent(words.values["share"]))
    ]


def _time_order(words: Wording) -> list[str]:
    drift = words.values["drift"]
    return [words("found"), *([words("drift", drift=words.say.fixed(drift, 2))] if drift else [])]


_SENTENCES: dict[str, Callable[[Wording], list[str]]] = {
    "guaranteed-training-score": _guaranteed,
    "test-below-train": _below_train,
    "atypical-holdout": _atypical,
    "exaggerated-gap": _gap,
    "misleading-training-rank": _training_rank,
    "overfitting": _overfitting,
    "unstable-model": _unstable,
    "no-better-than-baseline": _baseline,
    "imbalanced-classes": _imbalanced,
    "already-fitted": _as_given,
    "inner-splits": _as_given,
    "skipped-check": _as_given,
    "few-errors": _few_errors,
    "heavy-tailed-loss": _heavy_tail,
    "collinear-features": _collinear,
    "rank-loss": _rank_loss,
    "leaking-column": _leak,
    "identifier-column": _as_given,
    "duplicate-rows": _with_share,
    "hidden-groups": _with_share,
    "time-order": _time_order,
}
