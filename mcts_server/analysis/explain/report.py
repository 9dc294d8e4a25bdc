"""The page of an explanation: what to do and why, and then the evidence."""

from collections.abc import Sequence
from typing import Any

from mcts_server.analysis.explain.findings import (
    Contrast,
    Findings,
    Grading,
    MeasuredDecision,
    MeasuredOption,
)
from mcts_server.analysis.explain.wording import Wording
from mcts_server.analysis.reports import figures
from mcts_server.analysis.reports.effects import add_effects, add_measures
from mcts_server.analysis.reports.page import COLOURS, Branch, Page
from mcts_server.analysis.reports.playback import Run
from mcts_server.analysis.reports.words import (
    amount,
    capitalised,
    clipped,
    clock,
    interval,
    label,
    main_measures,
)
from mcts_server.engine.decision import Decision
from mcts_server.native import Struct

BLUE, RED = COLOURS[0], COLOURS[5]
_IN_FULL = 3  # decisions that get a figure of their own
_LISTED = 10  # rows of a table that might be long
_BRANCHES = 6, 3, 3  # shown at each level of the tree


def explanation_page(
    found: Findings, both_ways: Sequence[Run], caption: str, whole_run: Sequence[Run]
) -> Page:
    """The page. A simulator with a map has playbacks: of the contrast, and of the run itself."""
    page = Page(f"The decisions of a run of {found.name}", found.finding)
    page.text(
        f"{found.verdict} Figures are what to expect from what was known, with 95% intervals. "
        + found.wording.afterwards(found.then)
    )
    if found.is_clear:
        _contrast(page, found, both_ways, caption)
    else:
        _outlook(page, found.decisions[0].taken, whole_run)
    _decisions(page, found)
    for decision in [c for c in found.ranked[:_IN_FULL] if c.mattered] or found.ranked[:1]:
        _options(page, decision, found.wording)
    if found.courses:
        _courses(page, found.courses)
    if found.is_clear and whole_run:
        page.heading("The run itself")
        page.playback(whole_run, "The run whose decisions were measured.")
    if searched := [c for c in found.ranked if _has_tree(c.point.search)]:
        _tree(page, searched[0], found.wording)
    _method(page, found)
    return page


def _outlook(page: Page, taken: MeasuredOption, whole_run: Sequence[Run]) -> None:
    """What to expect, where no choice stands out."""
    measures = {name: taken.measures[name] for name in main_measures(taken.measures)[:3]}
    tiles = (measures | {"return": taken.value}).items()
    page.facts({capitalised(label(name)): interval(name, value) for name, value in tiles})
    if whole_run:
        page.playback(whole_run, "The run whose decisions were measured.")


def _contrast(page: Page, found: Findings, both_ways: Sequence[Run], caption: str) -> None:
    contrast = found.contrast
    better, worse = (o.measures | {"return": o.value} for o in (contrast.better, contrast.worse))
    differences = {**contrast.differences, "return": contrast.gain}
    titles = [clipped(capitalised(command), 90) for command in found.commands()]
    add_effects(page, better, worse, differences)
    if both_ways:
        page.playback(both_ways, caption)
    if contrast.parts:
        _orders(page, contrast, found.wording)
    page.heading("What the decision changes")
    if contrast.differences:
        add_measures(page, {"Better option": better, "Worse option": worse}, differences)
    samples = {f"Better: {titles[0]}": contrast.better.returns}
    samples[f"Worse: {titles[1]}"] = contrast.worse.returns
    with page.figure("How single runs end: the risk behind the means.", height=2.9) as plot:
        figures.shares(plot, samples, "return")
        figures.legend(plot, plot.containers, list(samples))


def _orders(page: Page, contrast: Contrast, wording: Wording) -> None:
    page.heading(f"The orders {contrast.decision.when}")
    state = contrast.decision.point.state
    better, worse = (wording.orders(state, o.action) for o in (contrast.better, contrast.worse))
    rows = {n: (*one, other[1]) for n, (one, other) in enumerate(zip(better, worse, strict=False))}
    header = "Who", "Better option", "Worse option"
    changes = [(*rows.pop(n), f"{worth:+}" if worth else "") for n, worth in contrast.parts.items()]
    # An order to a whole side, or to a group, changes what its members do.
    following = [n for n, (_, one, other) in rows.items() if one != other][:_LISTED]
    changes += [(*rows.pop(n), "") for n in following]
    page.table((*header, "What this order adds to the return"), changes)
    if rows:
        page.table(header, rows.values(), folded="All the others")


def _decisions(page: Page, found: Findings) -> None:
    page.heading("The decisions, by importance")
    decisions = found.decisions
    caption = (
        "Above: what was at stake in each decision, which is how far its best option lay above the "
        "worst that was likely to be chosen; grey ones may be noise. Below: the return to expect "
        "after the option taken, which moves with the run's luck and choices."
    )
    numbers = [decision.number for decision in decisions]
    stakes = [decision.stake for decision in decisions]
    with page.figure(caption, height=4, nrows=2, sharex=True) as (above, below):
        colours = [BLUE if decision.mattered else "#bbbbbb" for decision in decisions]
        heights = [stake.mean for stake in stakes]
        above.bar(numbers, heights, 0.6, color=colours, yerr=figures.errors(stakes))
        above.set_ylabel("at stake (return)")
        values = [decision.taken.value for decision in decisions]
        figures.errorbars(below, numbers, values, **figures.style(0, joined=True))
        ticked = decisions[:: -(-len(decisions) // 8)]
        labels = [f"{c.number}" + ("" if c.time is None else f"\n{clock(c.time)}") for c in ticked]
        below.set_xticks([decision.number for decision in ticked], labels)
        below.set(xlabel="decision", ylabel="expected return", xlim=(0.2, len(decisions) + 0.8))
    rows = [
        (capitalised(c.name), clipped(c.taken.words, 200), str(c.stake), _verdict(c))
        for c in found.ranked[:_LISTED]
    ]
    page.table(("When", "Taken", "At stake", "Was it the best?"), rows)


def _verdict(decision: MeasuredDecision) -> str:
    gain = decision.options[0].gain
    if not decision.mattered:
        return "no clear difference"
    return "yes" if gain is None else "no" if gain.low > 0 else "as good as any"


def _label(option: MeasuredOption, decision: MeasuredDecision, wording: Wording) -> str:
    roles = [role for role, has in (("taken", option.taken), ("script", option.scripted)) if has]
    words = (not roles and wording.against(option.action, decision.taken.action)) or option.words
    return f"[{', '.join(roles)}] {words}" if roles else words


def _options(page: Page, decision: MeasuredDecision, wording: Wording) -> None:
    page.heading(f"The options at {decision.name}")
    point, options = decision.point, decision.options
    seen = point.state.turn.observation if wording.env.traits.lent else point.past[-1][1][0]
    if seen is not None and not isinstance(seen, Struct) and " object at 0x" not in str(seen):
        page.text(f"Observed: {clipped(str(seen), 300)}")
    page.text(f"Taken: {clipped(decision.taken.words, 2000)}")
    caption = (
        "Left: the mean return of the run after each option, the one taken in orange. Right: the "
        "difference from that one with the same luck, which is the sharper test."
    )
    taken = next(place for place, option in enumerate(options) if option.taken)
    labels = [_label(option, decision, wording) for option in options]
    with page.figure(caption, height=figures.height_for(labels), ncols=2) as (left, right):
        values, gains = [o.value for o in options], [o.gain for o in options]
        figures.intervals(left, labels, values, "return", marked=taken)
        figures.intervals(right, [""] * len(options), gains, "gain over the one taken", zero=True)


def _courses(page: Page, graded: Grading) -> None:
    page.heading("Courses of action")
    courses = graded.courses
    caption = (
        f"Ways to play the whole run, on the same luck. One is good from a mean return of "
        f"{graded.good:.3g} (blue line), and disastrous below {graded.disastrous:.3g} (red line)."
    )
    labels = [course.name for course in courses]
    with page.figure(caption, height=figures.height_for(labels)) as plot:
        figures.intervals(plot, labels, [course.value for course in courses], "return")
        for mark, colour in (graded.good, BLUE), (graded.disastrous, RED):
            plot.axvline(mark, color=colour, linewidth=1, linestyle="--")
    names = main_measures(courses[0].measures)[:3]
    rows = [
        (
            c.name,
            graded.grade(c.value.mean),
            str(c.value),
            *(interval(name, c.measures[name]) if name in c.measures else "" for name in names),
        )
        for c in courses
    ]
    page.table(("Course", "Grade", "Return", *(capitalised(label(n)) for n in names)), rows)


def _has_tree(search: Decision | None) -> bool:
    """Whether a search grew a tree of single choices, as that of a wide joint action does not."""
    if not (search and search.tree and search.tree.options):
        return False
    first = search.parts[0] if search.parts else search.options
    return search.tree.options[0].action in [option.action for option in first]


def _tree(page: Page, decision: MeasuredDecision, wording: Wording) -> None:
    search: Any = decision.point.search
    page.heading(f"The top of the search tree at {decision.name}")
    page.text(
        f"Where {search.iterations:,} iterations went. Each level is the next choice, over all "
        "that might be seen before it. These means guide the search and are biased: judge the "
        "options by the figures above."
    )
    page.outline(_branches(search.tree, wording, _BRANCHES))


def _branches(node: Any, wording: Wording, widths: Sequence[int]) -> list[Branch]:
    tried = [option for option in node.options if option.visits] if widths else []
    total = sum(option.visits for option in tried)
    return [
        Branch(
            wording.part(option.action),
            f"{option.visits:,} visits, mean {amount('return', option.mean)}",
            option.visits / total,
            _branches(node.after(option.action), wording, widths[1:]),
        )
        for option in tried[: widths[0] if widths else 0]
    ]


def _method(page: Page, found: Findings) -> None:
    page.heading("Method and figures")
    page.text(
        f"One run was played by the policy {found.policy}, for a return of {found.total:.3g}. Each "
        f"option was then followed by {found.decisions[0].stake.count:,} runs, in which the policy "
        f"{found.then} made every later decision. They start from worlds that agree with what was "
        "known at the time, and the options of a decision meet the same luck. The best of many "
        "noisy figures flatters, so the two options that the page opens with were measured again, "
        f"on {found.contrast.gain.count:,} runs that had no part in picking them. The seed "
        f"{found.seed} repeats all of this."
    )
    for note in found.notes:
        page.text(note)
    rows = [
        (c.number, _label(option, c, found.wording), str(option.value), gain and f"{gain:+}")
        for c in found.decisions
        for option, gain in ((option, option.gain) for option in c.options)
    ]
    header = "Decision", "Option", "Return", "Gain over the one taken"
    page.table(header, rows, folded="Every option of every decision")
