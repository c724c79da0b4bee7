"""The document of a comparison across data sets, and its critical-difference diagram."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from careo.analyses.across.compute import Ranking
from careo.core.metrics import BuiltInMetric, Metric
from careo.render import style
from careo.render.document import Chart, Document, Paragraph, Section, Table
from careo.render.methods import methods_sections
from careo.render.translator import Translator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REFERENCE = (
    "Demšar, J. (2006). Statistical comparisons of classifiers over multiple data sets. "
    "Journal of Machine Learning Research 7, 1–30."
)
_MOST_PAIRS_SHOWN = 15


def across_document(ranking: Ranking, datasets: list[str], metric: Metric, by_ratio: bool, say: Translator) -> Document:
    def details() -> list[Section]:
        rows = [
            [name, *(say.decimal(f"{rank:g}") for rank in row)]
            for name, row in zip(datasets, ranking.ranks, strict=True)
        ]
        sentences = [say("across.methods", datasets=len(datasets)), *([say("across.by_ratio")] if by_ratio else [])]
        return [
            Section(say("across.ranks"), [Table([say("across.dataset"), *ranking.names], rows)]),
            *methods_sections(say, sentences, [_REFERENCE]),
        ]

    chart = Chart(
        "critical-difference", say("across.diagram"), say("across.reading"), partial(_draw_diagram, ranking, say)
    )
    sections = [
        Section(say("comparison.verdict"), _verdict(ranking, metric, say)),
        Section(say("comparison.ranking"), [_mean_ranks(ranking, say), chart]),
        Section(say("across.pairs"), [_pair_table(ranking, say), _overall_tests(ranking, say)]),
        Section(say("answer.next"), [Paragraph(say("across.next", models=say.listing(ranking.best_set, 3)))]),
    ]
    return Document(say("across.title"), say.lang, sections, details)


def _verdict(ranking: Ranking, metric: Metric, say: Translator) -> list[Paragraph]:
    n, leader, ranks = len(ranking.ranks), ranking.names[0], ranking.mean_ranks
    first = [name for name, rank in zip(ranking.names, ranks, strict=True) if rank == ranks[0]]
    lead = say("across.leads", models=say.listing(first, 5), count=len(first), rank=say.fixed(ranks[0], 2), datasets=n)
    lines = [Paragraph(lead, "lead")]
    for outcome in ("better", "worse", "undecided", "identical"):
        if rivals := [pair.b for pair in ranking.pair_tests if pair.a == leader and pair.outcome == outcome]:
            lines.append(Paragraph(say(f"across.{outcome}", model=leader, models=say.listing(rivals, 5))))
    undecided = {pair.b for pair in ranking.pair_tests if pair.a == leader and pair.outcome == "undecided"}
    if beaten := [name for name in ranking.names if name in undecided.difference(ranking.best_set)]:
        lines.append(Paragraph(say("across.beaten", models=say.listing(beaten, 5), count=len(beaten))))
    if n < ranking.fewest_datasets:
        lines.append(Paragraph(say("across.too_few", needed=ranking.fewest_datasets, count=len(ranks)), "warning"))
    direction = say("outside.higher" if metric.higher_is_better else "outside.lower", metric=say.metric_in_full(metric))
    scope = say("across.scope") if isinstance(metric, BuiltInMetric) else f"{say('across.scope')} {direction}"
    return [*lines, Paragraph(scope, "aside")]


def _mean_ranks(ranking: Ranking, say: Translator) -> Table:
    best, firsts = set(ranking.best_set), (ranking.ranks == ranking.ranks.min(axis=1, keepdims=True)).sum(axis=0)
    rows = [
        [name, say.fixed(rank, 2), say.fixed(first)]
        for name, rank, first in zip(ranking.names, ranking.mean_ranks, firsts, strict=True)
    ]
    header = [say("comparison.model"), say("across.mean_rank"), say("across.firsts")]
    return Table(header, rows, [i for i, name in enumerate(ranking.names) if name in best], legend=say("across.best"))


def _pair_table(ranking: Ranking, say: Translator) -> Table:
    few = len(ranking.pair_tests) <= _MOST_PAIRS_SHOWN
    shown = [pair for pair in ranking.pair_tests if few or pair.a == ranking.names[0]]
    rows = [
        [say("across.pair", a=d.a, b=d.b), *map(say.fixed, (d.wins, d.ties, d.losses)), say.number(d.p_holm, 2)]
        for d in shown
    ]
    header = [say(f"across.{title}") for title in ("pair_title", "wins", "ties", "losses", "p_holm")]
    return Table(header, rows, footnotes=[] if few else [say("across.leader_only", pairs=len(ranking.pair_tests))])


def _overall_tests(ranking: Ranking, say: Translator) -> Paragraph:
    figures = {}
    for name, test in (("friedman", ranking.friedman), ("iman_davenport", ranking.iman_davenport)):
        figures[name] = say.fixed(test.statistic, 2) if np.isfinite(test.statistic) else "∞"
        figures[f"{name}_p"] = say.number(test.p_value, 2)
    return Paragraph(say("across.overall", **figures), "aside")


def _draw_diagram(ranking: Ranking, say: Translator, figure: "Figure") -> None:
    """The axis of ranks is at y = 0. Below it come the bars, then the names: the better half on the left."""
    ranks, best, k, cliques = ranking.mean_ranks, set(ranking.best_set), len(ranking.names), ranking.cliques
    labels = [style.label(name, 18) for name in ranking.names]
    bar, row, left = 0.09, 0.08 + 0.16 * max(text.count("\n") + 1 for text in labels), (k + 1) // 2
    top = bar * (len(cliques) + 1) + row / 2
    bottom = top + row * (left - 0.4)
    figure.set_size_inches(style.WIDTH, 1.35 + bottom)
    axes, reach = figure.add_subplot(), 0.05 * (k - 1)
    for i, (rank, text) in enumerate(zip(ranks, labels, strict=True)):
        y, edge, side = (top + row * i, 1 - reach, -1) if i < left else (top + row * (k - 1 - i), k + reach, 1)
        colour, weight = (style.BLUE, "bold") if ranking.names[i] in best else (style.GREY, "normal")
        axes.plot([rank, rank, edge], [0, y, y], color=colour, linewidth=1, clip_on=False)
        align = "left" if side > 0 else "right"
        axes.annotate(
            text, (edge, y), (3 * side, 0), textcoords="offset points", fontweight=weight, ha=align, va="center"
        )
    for i, (first, last) in enumerate(cliques):
        # A dot for each member, so that a line which merely passes near an end is not taken for one.
        members = ranks[first : last + 1]
        axes.plot(members, [bar * (i + 1)] * len(members), "o-", color=style.INK, linewidth=2, markersize=3.5)
    axes.set(xlim=(1 - reach, k + reach), ylim=(bottom, 0), yticks=[], xlabel=say("across.axis"))
    axes.set_xticks(range(1, k + 1, 1 + (k - 1) // 8))
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.grid(visible=False)
    for name, spine in axes.spines.items():
        spine.set_visible(name == "top")
    axes.spines["top"].set_bounds(1, k)
    critical = ranking.critical_difference
    if critical <= k - 1:
        axes.plot([1, 1 + critical], [bottom + 0.1] * 2, "|-", color=style.RED, linewidth=1, clip_on=False)
    note = say("across.nemenyi", value=say.fixed(critical, 2))
    axes.text(1, bottom + 0.18, note, va="top", color=style.RED, fontsize="small")
