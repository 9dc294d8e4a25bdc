"""The page of a rule. `result` is a `Distillation`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from mcts_server.analysis.reports import figures
from mcts_server.analysis.reports.page import COLOURS, Page
from mcts_server.analysis.reports.words import capitalised, clipped

_CELLS = 16  # along an axis of the map


def rule_page(result: Any) -> Page:
    """The rule, what it earns, and where it chooses what."""
    page = Page(f"A rule for {result.environment.name}", result.finding)
    page.heading("The rule")
    if result.environment.traits.joint:
        page.text("Each part of a joint action follows it, in turn.")
    for line in result.text.split("\n"):
        page.text(line)
    _add_returns(page, result)
    _add_sizes(page, result)
    _add_map(page, result)
    page.heading("Method")
    page.text(
        f"The rule was fitted to {len(result.examples):,} searched choices, picked on other runs, "
        f"and measured here on a third set. Intervals are 95%. Seed: {result.options.seed}."
    )
    for note in result.notes:
        page.text(note)
    return page


def _add_returns(page: Page, result: Any) -> None:
    names = capitalised(result.baseline), "The rule", "The search"
    samples = result.script, result.by_size[result.rule], result.search
    gains = [None, result.gain, result.search_gain]
    page.heading("What it earns")
    rows = zip(names, samples, gains, strict=True)
    page.table(
        ("Policy", "Runs", "Mean return", "Gain, run by run"),
        [(name, len(runs), str(runs.value), gain and f"{gain:+}") for name, runs, gain in rows],
    )
    with page.figure("On the same random numbers.", height=figures.height_for(names[1:])) as plot:
        figures.intervals(plot, names[1:], gains[1:], f"gain over {result.baseline}", zero=True)


def _add_sizes(page: Page, result: Any) -> None:
    page.heading("What more leaves buy")
    gains = {rule.leaves: result.gain_of(runs) for rule, runs in result.by_size.items()}
    search = result.search_gain
    caption = (
        "The best rule of each size. The one given is the smallest that came within a standard "
        "error of the best, on the runs that picked it."
    )
    with page.figure(caption) as plot:
        line = plot.axhline(search.mean, color=COLOURS[2], linestyle="--", linewidth=1.2)
        if np.isfinite(search.margin):
            plot.axhspan(search.low, search.high, color=COLOURS[2], alpha=0.12, linewidth=0)
        plot.axhline(0, color=COLOURS[-1], linewidth=1)
        figures.errorbars(plot, list(gains), list(gains.values()), **figures.style(0, True))
        look = figures.style(1) | {"markersize": 8, "zorder": 3}
        (given,) = plot.plot(result.rule.leaves, result.gain.mean, **look)
        plot.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        plot.set(xlabel="leaves", ylabel=clipped(f"gain over {result.baseline}"))
        figures.legend(plot, [given, line], ["the rule given", "the search"])


def _add_map(page: Page, result: Any) -> None:
    rule, examples = result.rule, result.examples
    ranked = [name for name, share in result.importances.most_common() if share]
    if not (names := sorted(ranked, key=lambda name: name not in rule.features)[:2]):
        return
    examples = [e for e in examples if all(name in e.features for name in names)]
    axes = [_binned([example.features[name] for example in examples]) for name in names]
    cells = list(zip(axes[0], axes[1] if names[1:] else [""] * len(examples), strict=True))
    by_rule = [leaf if (leaf := rule.leaf(e.features)) in e.gains else e.scripted for e in examples]
    maps = {
        title: _commonest(cells, [leaf.words or rule.script_words for leaf in leaves])
        for title, leaves in (("The rule", by_rule), ("The search", [e.chosen for e in examples]))
    }
    kinds = figures.commonest([words for each in maps.values() for words in each.values()])
    page.heading("Where it chooses what")
    caption = (
        "The commonest action in the states that were searched, by the features that matter most."
    )
    with page.figure(caption, height=3.8, ncols=2, sharex=True, sharey=True) as plots:
        for plot, (title, choices) in zip(plots, maps.items(), strict=True):
            plot.plot(*zip(*sorted(choices), strict=True), linestyle="none")  # orders categories
            shown = {at: words if words in kinds else kinds[-1] for at, words in choices.items()}
            for number, kind in enumerate(kinds):
                x, y = ([at[axis] for at in shown if shown[at] == kind] for axis in (0, 1))
                plot.plot(x, y, **figures.style(number) | {"markersize": 7})
            plot.set(title=title, xlabel=clipped(names[0]))
            plot.margins(0.08)
        plots[0].set_ylabel(clipped("".join(names[1:])))
        figures.legend(plots[0], plots[0].lines[1:], kinds)


def _binned(values: Sequence[Any]) -> list[Any]:
    """Categories, and numbers of which there are few, stay. Others go to the middle of a bin."""
    if any(isinstance(value, str) for value in values):
        return [clipped(str(value), 14) for value in values]
    if len(set(values)) <= _CELLS:
        return list(values)
    edges = np.histogram_bin_edges([value for value in values if np.isfinite(value)], _CELLS)
    return ((edges[1:] + edges[:-1]) / 2)[np.digitize(values, edges[1:-1])].tolist()


def _commonest(cells: Sequence[Any], choices: Sequence[str]) -> dict[Any, str]:
    counts: dict[Any, Counter[str]] = defaultdict(Counter)
    for cell, choice in zip(cells, choices, strict=True):
        counts[cell][choice] += 1
    return {cell: count.most_common(1)[0][0] for cell, count in counts.items()}
