"""The report of a comparison of search with a script."""

from collections import Counter

import numpy as np

from mcts_server.analysis.compare.comparison import Comparison
from mcts_server.analysis.reports import figures
from mcts_server.analysis.reports.page import Page

_ROWS = 20


def comparison_page(found: Comparison) -> Page:
    """The finding, then the evidence for it."""
    page = Page(f"Search against the script of {found.name}", found.finding)
    page.facts({"Search": found.search, "Script": found.script, "Gain": f"{found.gain:+}"})
    gains = found.searched - found.scripted
    page.heading("The spread of outcomes")
    caption = (
        f"Left: the returns of single runs. Right: run by run, search did better in "
        f"{np.mean(gains > 0):.0%} and worse in {np.mean(gains < 0):.0%}."
    )
    with page.figure(caption, ncols=2) as (left, right):
        figures.shares(left, {"search": found.searched, "script": found.scripted}, "return")
        figures.shares(right, {"gain": gains}, "return under search less that under the script", 2)
        figures.legend(left, left.containers, ["search", "script"])
    if overruled := Counter({k: n for k, n in found.choices.items() if k[0] != k[1]}):
        turns = sum(found.choices.values())
        page.heading("Where search departs from the script")
        page.text(f"It chose otherwise at {overruled.total():,} of {turns:,} decisions.")
        rows = [(*pair, count) for pair, count in overruled.most_common(_ROWS)]
        page.table(("The script would", "Search chose", "Times"), rows)
    options = found.options
    budget = (
        f"{options.seconds:g} s" if options.seconds else f"{options.most_iterations:,} iterations"
    )
    page.heading("Method")
    page.text(
        "Each run was played twice from one seed: by the script, and by a search at every decision "
        f"({options.algorithm}, {budget}). The search never saw that run's future. Ranges are 95% "
        f"intervals. The seed {options.seed} repeats the comparison."
    )
    return page
