"""What the verdict says about time order, and about a sharper interval."""

from careo.inference.advice import Advice
from careo.inference.evidence_kinds import Evidence
from careo.inference.windows import windows_of
from careo.render.translator import Translator

_MOST_NAMED = 5
_DRIFTS = {1: "gains", 0: "steady", -1: "loses"}


def window_sentences(found: Evidence, say: Translator) -> list[str]:
    windows = windows_of(found)
    if windows is None:
        return []
    # With groups too, a window is tested for some groups at a time.
    unit = say(f"intervals.unit.{found.method}")
    wins = [say("intervals.wins_of", model=name, wins=count) for name, count in windows.wins.items()]
    pair = {"leader": found.on_common_splits.names[0], "model": windows.rival}
    sentences = []
    if wins:
        sentences.append(say("intervals.wins", count=windows.count, unit=unit, wins=say.listing(wins, _MOST_NAMED)))
    if len(found.names) > 2:
        sentences.append(say("intervals.ahead", **pair, wins=windows.ahead_of_rival, count=windows.count))
    return [*sentences, say(f"intervals.drift.{_DRIFTS[windows.drift]}", **pair)]


def half_sample_sentences(advice: Advice, say: Translator) -> list[str]:
    return [say("intervals.half_samples")] if advice.half_samples else []
