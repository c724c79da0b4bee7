"""The first screen: what to use, what to expect of it, and what to do next."""

import json
import math

import numpy as np

from careo.comparison.decision.commands import NEW_ROWS, is_comparing, predict_command
from careo.comparison.report.board import Board
from careo.comparison.report.verdict import caveat_paragraphs
from careo.comparison.units import score_text
from careo.core.metrics import BUILT_IN
from careo.core.simplicity import spec_of
from careo.findings.document import advice_of, keywords_of, mended_paragraphs, opening_paragraphs
from careo.findings.finding import Finding
from careo.findings.repair import Repair
from careo.inference.evidence import evidence
from careo.inference.mistakes import confusion
from careo.inference.recommending import constant_of
from careo.render.document import Code, Paragraph, Part
from careo.render.translator import Translator
from careo.store.run import UNFINISHED

_MOST_CLASSES = 100
_SHARE_MISSED_WORTH_A_HINT = 0.25


def answer_paragraphs(board: Board) -> list[Paragraph]:
    run, say = board.run, board.say
    lead = Paragraph(board.recommendation._sentences(say), "lead")
    unfinished = [Paragraph(say.note(note), "warning") for note in run.notes if note.key == UNFINISHED]
    first, *opening = opening_paragraphs(run, lead, board.findings, say)
    advice = [advice_of(run, each, say) for each in board.findings if _is_about_the_constant(each, board)]
    sentences = [*([mended_sentence(board.repair, say)] if board.repair else []), *advice]
    if first is lead:  # Else a flaw that could not be mended voids these figures.
        sentences += _expectation(board)
    meaning = [Paragraph(" ".join(sentences))] if sentences else []
    return [first, *unfinished, *meaning, *opening, *_margin_paragraphs(board), *caveat_paragraphs(board)]


def is_in_answer(finding: Finding, board: Board) -> bool:
    return finding.severity == "critical" or _is_about_the_constant(finding, board)


def _is_about_the_constant(finding: Finding, board: Board) -> bool:
    """The recommendation has already said what this finding found."""
    is_said = board.recommendation.model is None and board.metric == board.run.metric()
    return is_said and finding.code == "no-better-than-baseline" and finding.severity != "info"


def _expectation(board: Board) -> list[str]:
    run, say, model = board.run, board.say, board.recommendation.model
    if model is None:
        return []
    row = next(row for row in board.rows if row.name == model)
    score = board.score(row.mean)
    if not math.isnan(row.low):
        score = say("verdict.with_interval", score=score, low=board.score(row.low), high=board.score(row.high))
    method = evidence(run, board.metric).method
    values = {
        "rows": say(f"answer.rows.{method if method in ('groups', 'time', 'groups_and_time') else 'rows'}"),
        "metric": say.metric_in_full(board.metric),
        "score": score,
    }
    if evidence(run, board.metric).reason:
        return [say("answer.scored", **values), *_meaning(board, model)]
    constant = constant_of(run, board.metric).score
    key = "answer.expect" if math.isnan(constant) else "answer.expect_against"
    return [say(key, **values, constant=board.score(constant)), *_meaning(board, model)]


def _meaning(board: Board, model: str) -> list[str]:
    """The score in terms that need no statistics."""
    run, say, target = board.run, board.say, board.run.target
    if not run.has_predictions or not run.origin.has_target:
        return []
    if target.classes is None:
        mae = BUILT_IN["mae"]
        error = board.mean(model, mae)
        return [] if board.metric == mae else [say("answer.off_by", error=score_text(error, run, mae, error / 10, say))]
    shown, shares = confusion(run.on_splits(board.shared), model, _MOST_CLASSES)
    labels, missed = [str(each) for each in target.decode(shown)], np.nan_to_num(1 - shares.diagonal())
    if not missed.any():
        return []
    if target.n_classes > 2:
        worst = int(missed.argmax())
        return [say("answer.worst_class", label=labels[worst], missed=_share(missed[worst], say))]
    yes, no = target.positive, 1 - target.positive
    values = {"positive": labels[yes], "negative": labels[no]}
    sentences = [say("answer.misses", **values, missed=_share(missed[yes], say), alarms=_share(missed[no], say))]
    if target.costs is not None and run.predictions(model).probability is not None:
        alarm, miss = target.costs[no, yes] - target.costs[no, no], target.costs[yes, no] - target.costs[yes, yes]
        sentences.append(say("answer.cut", positive=labels[yes], value=say.number(alarm / (alarm + miss), 2)))
    return sentences


def _share(share: float, say: Translator) -> str:
    """Rounding never turns a few mistakes into none."""
    return say.percent(share, 0 if share == 0 or 0.095 < share < 0.99 else 1 if share >= 0.001 else 3)


def _margin_paragraphs(board: Board) -> list[Paragraph]:
    if board.margin is None or len(board.ranked) < 2:
        return []
    say, within = board.say, [each.a for each in board.differences if each.outcome in ("equivalent", "identical")]
    values = {"margin": board.gap(board.margin), "leader": board.leader.name, "models": say.listing(within, 6)}
    return [Paragraph(say("comparison.within_margin" if within else "comparison.none_within_margin", **values))]


def mended_sentence(repair: Repair, say: Translator, key: str = "repair.mended") -> str:
    changes = []
    for name, value in repair.options.items():
        finding = next(each for each in repair.findings if name in each.values["option"])
        columns = value if name == "drop" else finding.columns
        change = f"repair.change.{name}" if columns else f"repair.change.{name}_of_rows"
        named = [say("findings.position", n=each) if each.isdigit() else each for each in map(str, columns)]
        changes.append(say(change, columns=say.listing(named, 4)))
    return say(key, changes="; ".join(changes))


def flaw_parts(asked: Board, repaired: Board) -> list[Part]:
    """What was mended, the result as asked, and how to get the repaired one."""
    say, repair, leader = asked.say, repaired.repair, asked.leader
    assert repair is not None
    values = {"model": leader.name, "metric": asked.metric_name, "score": asked.score(leader.mean)}
    as_asked = say("repair.as_asked", **values, count=len(repair.findings))
    parts: list[Part] = [*mended_paragraphs(asked.run, repair.findings, say)]
    if not repair.is_exact:
        return [*parts, Paragraph(f"{as_asked} {say('repair.no_command')}")]
    if is_comparing(repaired.command):
        return [*parts, Paragraph(f"{as_asked} {say('repair.command')}"), Code(str(repaired.command))]
    keywords = ", ".join(keywords_of(name, value) for name, value in repair.options.items())
    return [*parts, Paragraph(f"{as_asked} {say('repair.python', keywords=keywords)}")]


def next_steps(board: Board, *, brief: bool) -> list[Part]:
    """In the terms of the command if one made the run, else in Python's."""
    run, say, model = board.run, board.say, board.recommendation.model
    where = "python" if board.command is None else "command"
    hints = [say(f"answer.{where}.details")] if brief else []
    is_flawed = any(each.severity == "critical" and "option" in each.values for each in board.findings)
    if model is None or is_flawed or run.origin.source != "fits":
        return [Paragraph(hint, "aside") for hint in hints]
    parts: list[Part] = []
    if is_comparing(board.command):
        command = predict_command(str(board.command), model, spec_of(run.models[run.index(model)]))
        parts = [Paragraph(say("answer.command.predict", new=NEW_ROWS)), Code(command)]
    elif board.command is None:
        result = "result.repaired" if board.repair else "result"
        call = f"{result}.fit({json.dumps(model, ensure_ascii=False)}).predict(X_new)"
        parts = [Paragraph(say("answer.python.predict", call=call))]
    if parts and _misses_many(board, model):
        positive = str(run.target.decode(np.asarray(run.target.positive)))
        hints.insert(0, say(f"answer.{where}.costs", positive=positive))
    return [*parts, *([Paragraph(" ".join(hints), "aside")] if hints else [])]


def _misses_many(board: Board, model: str) -> bool:
    """Then the threshold may matter more than the model."""
    target = board.run.target
    if target.n_classes != 2 or target.costs is not None:
        return False
    shares = confusion(board.run.on_splits(board.shared), model, 2)[1]
    return bool(1 - shares[target.positive, target.positive] >= _SHARE_MISSED_WORTH_A_HINT)
