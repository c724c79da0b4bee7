"""What a rule needs to put its finding into words."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from careo.core.metrics import Metric
from careo.findings.finding import Finding
from careo.inference.standings import standings
from careo.render.translator import Translator, catalogue
from careo.store.run import Run

MOST_NAMES = 3


@dataclass(frozen=True)
class Wording:
    run: Run
    finding: Finding
    say: Translator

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
        return self.say.listing(names, most=MOST_NAMES)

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
