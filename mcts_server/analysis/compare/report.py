"""The reports of comparisons."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from mcts_server.analysis.compare.advice import Advice, table
from mcts_server.analysis.compare.paired_runs import Course
from mcts_server.analysis.compare.verdicts import Verdict, leading, parting
from mcts_server.analysis.episodes.players import Episode
from mcts_server.analysis.reports import figures
from mcts_server.analysis.reports.battles import play_back
from mcts_server.analysis.reports.effects import add_effects, add_measures
from mcts_server.analysis.reports.page import COLOURS, Page
from mcts_server.analysis.reports.words import clock, joined_by_and, label, main_measures
from mcts_server.measures import RETURN
from mcts_server.options import ALGORITHMS, Options
from mcts_server.statistics import Estimate

_ROWS = 20
_CAUSES = 3
_NOTHING = Estimate.of(np.nan, np.nan, 0)  # of a measure that one course lacks


def search_page(
    name: str, finding: str, search: Course, script: Course, options: Options, notes: Sequence[str]
) -> Page:
    """Search against a script: the finding, then the evidence for it."""
    page = Page(f"Search against the script of {name}", finding)
    _add_tiles(page, search, script)
    if search.measures:
        page.heading("Measures")
        columns = {"Search": search.measures, "Script": script.measures}
        add_measures(page, columns, search.differences(script))
    _add_spread(page, search, script)
    choices = Counter(c for run in search.runs.choices for c in run if c.scripted is not None)
    if overruled := Counter({c: n for c, n in choices.items() if c.taken != c.scripted}):
        page.heading("Where search departs from the script")
        page.text(f"It chose otherwise at {overruled.total():,} of {choices.total():,} decisions.")
        rows = [(c.scripted, c.taken, count) for c, count in overruled.most_common(_ROWS)]
        page.table(("The script would", "Search chose", "Times"), rows)
    page.heading("Method")
    page.text(
        "Each run was played twice from one seed, to its end: by the script, and by a search at "
        f"every decision ({options.algorithm}, {_budget(options)}), which was not told that seed. "
        f"Ranges are 95% intervals. The seed {options.seed} repeats the comparison."
    )
    for note in notes:
        page.text(note)
    return page


def courses_page(
    advice: Advice,
    side: str,
    episodes: Mapping[str, Episode],
    cautions: Sequence[str],
    notes: Sequence[str],
) -> Page:
    """Courses of action: which is better and at what cost, then where the battles part."""
    verdicts = advice.verdicts
    verdict = leading(verdicts)
    best, rival = verdict.ranked[:2]
    lead, reason, *others = advice.sentences()
    page = Page(f"Courses of action for {side}", f"{lead} {reason}")
    page.table(*table(advice.json()))
    for sentence in others:
        page.text(sentence)
    page.text(f"{best.name} against {rival.name}, facing {verdict.enemy}:")
    _add_tiles(page, best, rival)
    _add_courses(page, verdicts)
    for caution in cautions:
        page.text(caution)
    page.heading("Where the battles part")
    _add_parting(page, best, rival, side)
    caption = f"A typical run against {verdict.enemy}: the same random numbers in both courses."
    page.playback(play_back(episodes), caption)
    for each in verdicts:
        page.heading(f"Measures against {each.enemy}")
        courses = {course.name: course for course in each.courses}
        first, second, *more = (courses[course.name] for course in verdict.ranked)
        columns = {course.name: course.estimates for course in (first, second, *more)}
        add_measures(page, columns, None if more else _differences(first, second))
    _add_spread(page, best, rival)
    trial = best.trial
    page.heading("Method")
    command = f"by the policy {trial.policy}"
    if trial.policy in ALGORITHMS:
        command = f"by a search at each decision ({trial.policy}, {_budget(trial.options)})"
    page.text(
        f"Each course was fought {best.value.count:,} times against each enemy, and commanded "
        f"{command}. Run n has the same random numbers in every course, and differences are taken "
        "run by run. The return weighs the value of losses, and any objective, on the scale "
        "of the first course. Ranges are 95% intervals. Those of a worst case, of the mixture and "
        "of knowing his course are wider, to allow for picking among noisy means. The seed "
        f"{trial.options.seed} repeats the comparison. All performance data is notional."
    )
    for note in notes:
        page.text(note)
    return page


def _add_courses(page: Page, verdicts: Sequence[Verdict]) -> None:
    """Every course against every enemy: its gain, and what it costs."""
    courses = verdicts[0].courses
    names = [course.name for course in courses]
    measures = main_measures(courses[0].measures)
    caption = f"Means with 95% intervals. A gain is the return less that of {names[0]}."
    height = 0.5 + figures.height_for(names) + 0.12 * len(names) * (len(verdicts) - 1)
    with page.figure(caption, height=height, ncols=1 + len(measures), sharey=True) as plots:
        figures.intervals(plots[0], names, [None] * len(names), "gain", zero=True)
        for number, verdict in enumerate(verdicts):
            places = np.arange(len(names)) + 0.5 * ((number + 0.5) / len(verdicts) - 0.5)
            columns = [[course.gain(verdict.courses[0]) for course in verdict.courses]]
            columns += [
                [c.measures.get(name, _NOTHING) for c in verdict.courses] for name in measures
            ]
            for plot, found in zip(plots, columns, strict=True):
                means = [estimate.mean for estimate in found]
                plot.errorbar(means, places, xerr=figures.errors(found), **figures.style(number))
        for plot, name in zip(plots[1:], measures, strict=True):
            plot.set_xlabel(label(name))
            plot.set_xlim(np.array([-0.04, 1.08]) * plot.get_xlim()[1])
        figures.legend(plots[0], plots[0].containers, [f"against {v.enemy}" for v in verdicts])


def _add_parting(page: Page, course: Course, rival: Course, side: str) -> None:
    if not (found := parting(course, rival, side)):
        page.text("Nobody is killed in either.")
        return
    gaps = {n: gap for n, gap in course.differences(rival).items() if ">" in n and gap.clear}
    causes = [_cause(name, gaps[name]) for name in sorted(gaps, key=lambda n: -abs(gaps[n].mean))]
    when = (
        "never clearly differ"
        if found.time is None
        else f"have clearly parted by about {clock(_rough(found.time))}"
    )
    page.text(
        f"The losses of {course.name} and {rival.name} {when}."
        + (f" In {course.name}, {joined_by_and(causes[:_CAUSES])}." if causes else "")
    )
    with page.figure("The mean number of elements lost so far.", ncols=2, sharex=True) as plots:
        for plot, losses, name in zip(
            plots, found.losses.swapaxes(0, 1), ("own", "enemy"), strict=True
        ):
            for curve, dashes in zip(losses, ("-", "--"), strict=True):
                plot.plot(found.times / 60, curve, linestyle=dashes)
            if found.time is not None:
                plot.axvline(found.time / 60, color=COLOURS[-1], linewidth=1, linestyle=":")
            plot.set(xlabel="time (min)", ylabel=f"{name} losses")
        figures.legend(plots[0], plots[0].lines[:2], [course.name, rival.name])


def _cause(measure: str, gap: Estimate) -> str:
    """Such as `1.2 fewer of our Squad fall to the enemy's Tank`."""
    family, _, pair = measure.partition(".")
    killer, _, victim = pair.partition(">")
    by, of = ("our", "the enemy's") if family == "own_kills" else ("the enemy's", "our")
    size, more = _rough(abs(gap.mean)), "more" if gap.mean > 0 else "fewer"
    return f"{size:,g} {more} of {of} {victim} fall to {by} {killer}"


def _rough(value: float) -> float:
    return float(f"{value:.2g}")


def _budget(options: Options) -> str:
    """What each search may spend, in words."""
    if options.seconds:
        return f"{options.seconds:g} s"
    return f"{options.iterations:,} iterations" if options.iterations else "the default budget"


def _add_tiles(page: Page, course: Course, rival: Course) -> None:
    """The main measures of one course against another's."""
    add_effects(page, course.estimates, rival.estimates, _differences(course, rival))


def _differences(course: Course, rival: Course) -> dict[str, Estimate]:
    return course.differences(rival) | {RETURN: course.gain(rival)}


def _add_spread(page: Page, course: Course, rival: Course) -> None:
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
