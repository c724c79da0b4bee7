"""The document of a comparison: an answer that reads in ten seconds, and the details behind it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from careo.comparison.report.answer import answer_paragraphs, flaw_parts, is_in_answer, next_steps
from careo.comparison.report.board import Board
from careo.comparison.report.brief import brief_table
from careo.comparison.report.feature_sets import feature_sets_section
from careo.comparison.report.incidents import choice_paragraphs, choice_tables, failure_paragraphs, warning_paragraphs
from careo.comparison.report.ranking import ranking_table
from careo.comparison.report.verdict import verdict_paragraphs
from careo.comparison.timings import timings_section
from careo.core.names import telling_name
from careo.findings.document import finding_paragraphs, is_worth_telling
from careo.render.document import Chart, Document, Paragraph, Part, Section, Table
from careo.render.translator import Translator
from careo.store.run import UNFINISHED, Run

_FINDINGS_ABOVE_THE_TABLE = 3
_ONLY_FOR_BUILT_IN = ("reading.roles", "reading.left_out")
_ONLY_IN_DETAILS = ("reading.roles", "reading.positive")


def comparison_document(asked: Board, repaired: Board | None = None) -> Document:
    """With a repaired comparison, the document is about that one, and the result as asked is told briefly."""
    board, say = repaired or asked, asked.say
    run = board.run
    warnings = [each for each in board.findings if each.severity == "warning" and not is_in_answer(each, board)]
    notes = [*_notes(run, say, hidden=_ONLY_IN_DETAILS), *choice_paragraphs(run, say)]
    sections = [
        Section(say("comparison.verdict"), answer_paragraphs(board)),
        Section(board.titled(say("comparison.ranking")), [brief_table(board), *failure_paragraphs(run, say)], True),
        replace(feature_sets_section(board), brief=True),
        Section(say("repair.why"), flaw_parts(asked, repaired) if repaired else [], brief=True),
        Section("", [*finding_paragraphs(run, warnings, say), *notes], brief=True),
        Section("", next_steps(board, brief=True), brief=True),
    ]

    def details() -> Iterator[Section]:
        yield Section(say("repair.why"), flaw_parts(asked, repaired) if repaired else [])
        yield from _labelled(_details(board), board, prefix="repaired-" if repaired else "")
        if repaired:
            yield Section(asked.titled(say("comparison.ranking")), [ranking_table(asked)])
        yield from _methods(board)

    def charts_as_asked() -> Iterator[Chart]:
        for section in _labelled(_details(asked), asked) if repaired else ():
            yield from (part for part in section.parts if isinstance(part, Chart))

    return Document(_title(run, say), say.lang, sections, details, charts_as_asked)


def verdict_text(asked: Board, repaired: Board | None) -> str:
    """The answer and how sure it is, as one text."""
    board = repaired or asked
    parts = [*answer_paragraphs(board), *(flaw_parts(asked, repaired) if repaired else []), *verdict_paragraphs(board)]
    return " ".join(part.text for part in parts if isinstance(part, Paragraph))


def _details(board: Board) -> Iterator[Section]:
    from careo.comparison.report.details import consistency_section, pairs_section
    from careo.comparison.report.mistakes import mistake_parts
    from careo.comparison.report.predictions import prediction_sections
    from careo.comparison.report.score_charts import difference_charts, ranking_charts, training_charts
    from careo.comparison.report.split_charts import family_charts, settling_charts, spread_charts
    from careo.comparison.report.weak_spots import weak_spot_sections

    run, say = board.run, board.say
    findings = list(filter(is_worth_telling, board.findings))
    weighty = [each for each in findings if each.severity != "info" and not is_in_answer(each, board)]
    weighty = weighty[:_FINDINGS_ABOVE_THE_TABLE]
    lesser = [each for each in findings if each not in weighty]
    yield Section(say("comparison.main_findings"), finding_paragraphs(run, weighty, say))
    ranking: list[Part] = [ranking_table(board), *failure_paragraphs(run, say)]
    yield Section(say("comparison.ranking"), [*ranking, *ranking_charts(board), *difference_charts(board)])
    yield feature_sets_section(board)
    yield Section(say("answer.next"), next_steps(board, brief=False))
    yield Section(say("answer.how_sure"), verdict_paragraphs(board))
    charts = [*spread_charts(board), *training_charts(board), *settling_charts(board), *family_charts(board)]
    yield Section(say("comparison.closer"), charts)
    yield Section(say("comparison.mistakes"), mistake_parts(board))
    yield from weak_spot_sections(board)
    yield from prediction_sections(board)
    title = say("comparison.more_findings" if weighty else "comparison.findings")
    yield Section(title, finding_paragraphs(run, lesser, say))
    for other in (board.on(metric) for metric in run.metrics if metric != board.metric):
        yield Section(say("comparison.ranking_by", metric=other.metric_name), [ranking_table(other)])
    yield pairs_section(run, board.metric, say)
    yield consistency_section(run, board.metric, say)
    yield timings_section(run, say)
    yield Section(say("comparison.searches"), choice_tables(run, say))
    yield Section(say("comparison.notes"), _notes(run, say))


def _methods(board: Board) -> list[Section]:
    from careo.comparison.report.details import comparison_methods

    return comparison_methods(board)


def _labelled(sections: Iterable[Section], board: Board, prefix: str = "") -> Iterator[Section]:
    """Every table and figure says whether it is repaired or as asked. `prefix` sets the figures' kinds apart."""
    for section in sections:
        parts = [
            replace(part, kind=prefix + part.kind, title=board.titled(part.title)) if isinstance(part, Chart) else part
            for part in section.parts
        ]
        has_table = any(isinstance(part, Table) for part in parts)
        yield Section(board.titled(section.title) if has_table else section.title, parts)


def _title(run: Run, say: Translator) -> str:
    name = telling_name(run.target.name)
    return say("comparison.title_for", target=name) if name else say("comparison.title")


def _notes(run: Run, say: Translator, hidden: tuple[str, ...] = ()) -> list[Paragraph]:
    if not any(model.built_in for model in run.models):
        hidden += _ONLY_FOR_BUILT_IN
    notes = [note for note in run.notes if not note.key.startswith((UNFINISHED, *hidden))]
    return [*(Paragraph(say.note(note), "aside") for note in notes), *warning_paragraphs(run, say)]
