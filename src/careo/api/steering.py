"""The rule by which a comparison stops spending splits."""

from careo.core.splits import SplitPlan
from careo.execution.schedule import Steering
from careo.inference.stopping import settled


def steering_for(plan: SplitPlan, *, race: bool) -> Steering:
    return Steering(plan.stops, lambda run: [] if settled(run) else run.names)
