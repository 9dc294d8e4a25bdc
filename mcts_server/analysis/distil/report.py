"""The page of a rule. `result` is a `Distillation`."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from mcts_server.analysis.reports import figures
from mcts_server.analysis.reports.page import COLOURS, Page
from mcts_server.analysis.reports.words import capitalised, clipped
from mcts_server.statistics import Estimate

_CELLS = 16  # along an axis of the map


def rule_page(result: Any) -> Page:
    """The rule, what it earns, and where it chooses what."""
    page = Page(f"A rule for {result.name}", result.finding)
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
    """Where the search played fewer runs, the others are shown on those too."""
    rule = {} if result.runs is result.script else {"The rule": result.runs}
    samples = {capitalised(result.baseline): result.script, **rule, "The search": result.search}
    rows, gains = [], dict[str, Estimate]()
    for count in dict.fromkeys((len(result.script), len(result.search))):
        for name, runs in samples.items():
            if len(runs) >= count:
                gain = None if runs is result.script else result.gain_of(runs[:count])
                rows.append((name, count, str(runs[:count].value), gain and f"{gain:+}"))
                gains |= {f"{name}, {count:,} runs": gain} if gain else {}
    page.heading("What it earns")
    page.table(("Policy", "Runs", "Mean return", "Gain, run by run"), rows)
    labels, axis = list(gains), f"gain over {result.baseline}"
    caption = "Rows with as many runs have the same random numbers."
    with page.figure(caption, height=figures.height_for(labels)) as plot:
        figures.intervals(plot, labels, list(gains.values()), axis, zero=True)


def _add_sizes(page: Page, result: Any) -> None:
    page.heading("What more leaves buy")
    gains = [result.gain_of(runs) for runs in result.by_size.values()]
    caption = (
        "The best rule found with at most so many leaves. The square is the rule given: the "
        "smallest that came within a standard error of the best, on the runs that picked it."
    )
    with page.figure(caption) as plot:
        plot.axhline(0, color=COLOURS[-1], linewidth=1)
        figures.errorbars(plot, list(result.by_size), gains, **figures.style(0, True))
        look = figures.style(1) | {"markersize": 8, "zorder": 3}
        plot.plot(result.rule.leaves, result.gain.mean, **look)
        plot.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        plot.set(xlabel="leaves", ylabel=clipped(f"gain over {result.baseline}"))


def _add_map(page: Page, result: Any) -> None:
    rule, examples = result.rule, result.examples
    ranked = [name for name, share in result.importances.most_common() if share]
    if not (names := sorted(ranked, key=lambda name: name not in rule.features)[:2]):
        return
    absent = None, math.inf, -math.inf
    examples = [e for e in examples if all(e.features.get(name) not in absent for name in names)]
    if not examples:
        return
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
        "The commonest action in the states that were searched, by the features that matter "
        "most. States in which one of those is missing or infinite are left out."
    )
    with page.figure(caption, height=3.8, ncols=2, sharex=True, sharey=True) as plots:
        for plot, (title, choices) in zip(plots, maps.items(), strict=True):
            shown = {at: words if words in kinds else kinds[-1] for at, words in choices.items()}
            for number, kind in enumerate(kinds):
                x, y = ([at[axis] for at in shown if shown[at] == kind] for axis in (0, 1))
                plot.plot(x, y, **figures.style(number) | {"markersize": 7})
            plot.set(title=title, xlabel=clipped(names[0]))
            plot.margins(0.08)
        plots[0].set_ylabel(clipped("".join(names[1:])))
        figures.legend(plots[0], plots[0].lines, kinds)


def _binned(values: Sequence[Any]) -> list[Any]:
    """Categories, and numbers of which there are few, stay. Others become their bin's mean."""
    if any(isinstance(value, str) for value in values):
        return [clipped(str(value), 14) for value in values]
    if len(set(values)) <= _CELLS:
        return list(values)
    numbers = np.array(values)
    bins = np.digitize(numbers, np.histogram_bin_edges(numbers, _CELLS)[1:-1], right=True)
    return (np.bincount(bins, numbers)[bins] / np.bincount(bins)[bins]).tolist()


def _commonest(cells: Sequence[Any], choices: Sequence[str]) -> dict[Any, str]:
    counts: dict[Any, Counter[str]] = defaultdict(Counter)
    for cell, choice in zip(cells, choices, strict=True):
        counts[cell][choice] += 1
    return {cell: count.most_common(1)[0][0] for cell, count in counts.items()}
