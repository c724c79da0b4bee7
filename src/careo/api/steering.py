"""The rules by which a comparison stops spending splits."""

from careo.core.splits import SplitPlan
from careo.execution.schedule import Steering
from careo.inference.racing import contenders, race_stops
from careo.inference.stopping import settled
from careo.store.run import Run


def steering_for(plan: SplitPlan, *, race: bool) -> Steering:
    judged = race_stops(plan) if race else []

    def continuing(run: Run) -> list[str]:
        if len(run.plan) in plan.stops and settled(run):
            return []
        return contenders(run) if len(run.plan) in judged else run.names

    return Steering(tuple(sorted({*plan.stops, *judged})), continuing)
