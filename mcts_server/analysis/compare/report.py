"""The reports of comparisons."""

from collections import Counter

import numpy as np

from mcts_server.analysis.compare.comparison import RETURN, Course
from mcts_server.analysis.reports import figures
from mcts_server.analysis.reports.effects import add_effects, add_measures
from mcts_server.analysis.reports.page import Page
from mcts_server.options import Options

_ROWS = 20


def search_page(name: str, finding: str, search: Course, script: Course, options: Options) -> Page:
    """Search against a script: the finding, then the evidence for it."""
    page = Page(f"Search against the script of {name}", finding)
    add_tiles(page, search, script)
    if search.measures:
        page.heading("Measures")
        columns = {"Search": search.measures, "Script": script.measures}
        add_measures(page, columns, search.differences(script))
    add_spread(page, search, script)
    choices = Counter(c for run in search.runs.choices for c in run if c.scripted is not None)
    if overruled := Counter({c: n for c, n in choices.items() if c.taken != c.scripted}):
        page.heading("Where search departs from the script")
        page.text(f"It chose otherwise at {overruled.total():,} of {choices.total():,} decisions.")
        rows = [(c.scripted, c.taken, count) for c, count in overruled.most_common(_ROWS)]
        page.table(("The script would", "Search chose", "Times"), rows)
    page.heading("Method")
    page.text(
        "Each run was played twice from one seed, to its end: by the script, and by a search at "
        f"every decision ({options.algorithm}, {budget(options)}), which was not told that seed. "
        f"Ranges are 95% intervals. The seed {options.seed} repeats the comparison."
    )
    return page


def budget(options: Options) -> str:
    """What each search may spend, in words."""
    if options.seconds:
        return f"{options.seconds:g} s"
    return f"{options.iterations:,} iterations" if options.iterations else "the default budget"


def add_tiles(page: Page, course: Course, rival: Course) -> None:
    """The main measures of one course against another's."""
    differences = course.differences(rival) | {RETURN: course.gain(rival)}
    add_effects(page, course.estimates, rival.estimates, differences)


def add_spread(page: Page, course: Course, rival: Course) -> None:
    """The returns of single runs, and their differences."""
    gains = course.runs.returns - rival.runs.returns
    page.heading("The spread of outcomes")
    caption = (
        f"Left: the returns of single runs. Right: run by run, {course.name} did better than "
        f"{rival.name} in {np.mean(gains > 0):.0%} and worse in {np.mean(gains < 0):.0%}."
    )
    with page.figure(caption, ncols=2) as (left, right):
        figures.shares(left, {c.name: c.runs.returns for c in (course, rival)}, RETURN)
        figures.shares(right, {"gain": gains}, "difference in return", 2)
        figures.legend(left, left.containers, [course.name, rival.name])
