"""The document of a comparison."""

from collections.abc import Iterator

from careo.comparison.report.board import Board
from careo.comparison.report.incidents import choice_paragraphs, choice_tables, failure_paragraphs, warning_paragraphs
from careo.comparison.report.ranking import other_metrics_table, ranking_table
from careo.comparison.report.verdict import verdict_paragraphs
from careo.findings.document import finding_paragraphs, opening_paragraphs
from careo.render.document import Document, Paragraph, Part, Section
from careo.render.translator import Translator
from careo.store.run import UNFINISHED, Run

_FINDINGS_ABOVE_THE_TABLE = 3
_ONLY_FOR_BUILT_IN = ("reading.roles", "reading.left_out")


def comparison_document(board: Board) -> Document:
    run, standings, findings, say = board.run, list(board.rows), board.findings, board.say
    others = [board.on(other) for other in run.metrics if other != board.metric]
    lead, *rest = verdict_paragraphs(run, board.metric, standings, say)
    unfinished = [Paragraph(say.note(note), "warning") for note in run.notes if note.key == UNFINISHED]
    first, *opening = opening_paragraphs(run, lead, findings, say)
    verdict = [first, *unfinished, *opening, *_margin_paragraphs(board), *rest]
    tables = [ranking_table(board), *([other_metrics_table(board, others)] if others else [])]
    sections = [
        Section(say("comparison.verdict"), verdict),
        Section(say("comparison.ranking"), [*tables, *failure_paragraphs(run, say)], brief=True),
        Section(say("comparison.findings"), finding_paragraphs(run, findings, say), brief=True),
        Section(say("comparison.notes"), [*_notes(run, say), *choice_paragraphs(run, say)], brief=True),
    ]
    return Document(_title(run, say), say.lang, sections, lambda: _details(board, others))


def _details(board: Board, others: list[Board]) -> Iterator[Section]:
    from careo.comparison.report.details import comparison_methods, consistency_section, pairs_section
    from careo.comparison.report.mistakes import mistake_parts
    from careo.comparison.report.score_charts import difference_charts, ranking_charts, training_charts
    from careo.comparison.report.split_charts import family_charts, settling_charts, spread_charts

    run, say = board.run, board.say
    weighty = [each for each in board.findings if each.severity != "info"][:_FINDINGS_ABOVE_THE_TABLE]
    lesser = [each for each in board.findings if each not in weighty]
    yield Section(say("comparison.main_findings"), finding_paragraphs(run, weighty, say))
    ranking: list[Part] = [ranking_table(board), *failure_paragraphs(run, say)]
    yield Section(say("comparison.ranking"), [*ranking, *ranking_charts(board), *difference_charts(board)])
    charts = [*spread_charts(board), *training_charts(board), *settling_charts(board), *family_charts(board)]
    yield Section(say("comparison.closer"), charts)
    yield Section(say("comparison.mistakes"), mistake_parts(board))
    title = say("comparison.more_findings" if weighty else "comparison.findings")
    yield Section(title, finding_paragraphs(run, lesser, say))
    for other in others:
        yield Section(say("comparison.ranking_by", metric=other.metric_name), [ranking_table(other)])
    yield pairs_section(run, board.metric, say)
    yield consistency_section(run, board.metric, say)
    yield Section(say("comparison.searches"), choice_tables(run, say))
    yield Section(say("comparison.notes"), _notes(run, say))
    yield from comparison_methods(board)


def _title(run: Run, say: Translator) -> str:
    name = str(run.target.name)
    if name == "y" or not any(map(str.isalpha, name)):
        return say("comparison.title")
    return say("comparison.title_for", target=name)


def _notes(run: Run, say: Translator) -> list[Paragraph]:
    built_in = any(model.built_in for model in run.models)
    notes = [note for note in run.notes if built_in or not note.key.startswith(_ONLY_FOR_BUILT_IN)]
    return [
        *(Paragraph(say.note(note), "aside") for note in notes if note.key != UNFINISHED),
        *warning_paragraphs(run, say),
    ]


def _margin_paragraphs(board: Board) -> list[Paragraph]:
    if board.margin is None or len(board.ranked) < 2:
        return []
    say, within = board.say, [each.a for each in board.differences if each.outcome in ("equivalent", "identical")]
    values = {"margin": board.gap(board.margin), "leader": board.leader.name, "models": say.listing(within, 6)}
    return [Paragraph(say("comparison.within_margin" if within else "comparison.none_within_margin", **values))]
