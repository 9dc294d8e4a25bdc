"""The report of an explanation."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from mcts_server.analysis.episodes.episode import Words
from mcts_server.analysis.explain.explanation import Choice, Courses, Explanation, Valued
from mcts_server.analysis.reports import figures
from mcts_server.analysis.reports.page import COLOURS, Branch, Page
from mcts_server.engine.nodes import Node
from mcts_server.native import Struct

BLUE, ORANGE, _, _, _, RED, _, GREY = COLOURS
_IN_FULL = 3  # decisions that get a figure of their own
_LABELLED = 30  # the most entities that a map names
_BRANCHES = 6, 3, 3  # shown at each level of the tree


def explanation_page(found: Explanation) -> Page:
    """The finding, then the evidence for it."""
    page, ranked = Page(f"The decisions of a run of {found.name}", found.finding), found.ranked
    top = ranked[0]
    page.facts(
        {
            "Played by": found.policy,
            f"Expected at first, if {found.then} plays on": found.decisions[0].taken.value,
            "This run's return": found.total,
            "Decisions that mattered": f"{sum(c.mattered for c in ranked)} of {len(ranked)}",
        }
    )
    if top.moment.situation:
        page.heading(f"The orders at {top.name}")
        _map(page, top.moment.situation, found.words.names)
    page.heading("The decisions, by importance")
    _timeline(page, found.decisions)
    rows = [
        (c.name.capitalize(), figures.clipped(c.taken.words, 200), str(c.stake), _verdict(c))
        for c in ranked
    ]
    page.table(("When", "Taken", "At stake", "Was it the best?"), rows[:10])
    for choice in [c for c in ranked[:_IN_FULL] if c.mattered] or [top]:
        _options(page, choice)
    if searched := next((c for c in ranked if c.moment.decision and c.moment.decision.tree), None):
        _tree(page, searched, found.words)
    _outcomes(page, top)
    if found.courses:
        _courses(page, found.courses, found.decisions[0].taken.value.mean)
    _method(page, found)
    return page


def _verdict(choice: Choice) -> str:
    best = choice.options[0]
    if not choice.mattered:
        return "no clear difference"
    if best.gain is None:
        return "yes"
    return f"no: another gains {best.gain:+}" if best.gain.low > 0 else "as good as any"


def _map(page: Page, situation: Mapping[str, Any], names: Mapping[str, str]) -> None:
    entities = {entity["id"]: entity for entity in situation["entities"]}
    orders = [order for order in situation["orders"] if order["unit"] in entities]
    caption = "What the side knew: enemies that it had not detected are left out."
    shown = _in_view(list(entities.values()), orders)
    if len(shown) < len(entities):
        caption += f" Too distant to show: {len(entities) - len(shown)}."
    with page.figure(caption, height=4.6) as plot:
        keys = {}
        for own, name, colour, marker in ((True, "own", BLUE, "s"), (False, "enemy", RED, "D")):
            for alive in (True, False):
                group = [(e["x"], e["y"]) for e in shown if (e["own"], e["alive"]) == (own, alive)]
                if group:
                    look = {"marker": marker if alive else "x", "color": colour, "zorder": 3}
                    key = plot.scatter(*np.transpose(group), rasterized=len(group) > 1000, **look)
                    keys[name if alive else f"{name}, lost"] = key
        holding = [entities[order["unit"]] for order in orders if order["target"] is None]
        if holding:
            places = np.transpose([(unit["x"], unit["y"]) for unit in holding])
            keys["holds"] = plot.scatter(*places, s=220, facecolors="none", edgecolors=BLUE)
        for order in [order for order in orders if order["target"] in entities][:300]:
            start, end = ((e["x"], e["y"]) for e in map(entities.__getitem__, _ends(order)))
            arrow = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 5, "shrinkB": 5}
            plot.annotate("", end, start, arrowprops=arrow, annotation_clip=False)
            keys["attacks"] = Line2D([], [], color=GREY, marker=">", markersize=4)
        plot.set(xlabel="east (m)", ylabel="north (m)")
        plot.set_aspect("equal", "datalim")
        plot.ticklabel_format(style="plain", useOffset=False)
        plot.margins(0.15)
        if len(shown) <= _LABELLED:
            _name_entities(plot, shown, names)
        figures.legend(plot, list(keys.values()), list(keys))


def _ends(order: Mapping[str, Any]) -> tuple[str, str]:
    return order["unit"], order["target"]


def _in_view(entities: list[Any], orders: Sequence[Any]) -> list[Any]:
    """All but enemies so far from the fight that they would shrink it to a dot."""
    targets = {order["target"] for order in orders}
    places = np.array([(entity["x"], entity["y"]) for entity in entities])
    involved = np.array([entity["own"] or entity["id"] in targets for entity in entities])
    distances = np.hypot(*(places - places[involved].mean(axis=0)).T)
    reach = max(distances[involved].max(), min(distances[~involved], default=0))
    return [e for e, distance in zip(entities, distances, strict=True) if distance <= 6 * reach]


def _name_entities(plot: Any, entities: Sequence[Any], names: Mapping[str, str]) -> None:
    """Entities that stand together share one label."""
    near = np.ptp([(entity["x"], entity["y"]) for entity in entities], axis=0).max() / 12
    groups: dict[tuple[float, float], list[str]] = {}
    for entity in entities:
        here = entity["x"], entity["y"]
        place = next((at for at in groups if np.hypot(*np.subtract(at, here)) <= near), here)
        groups.setdefault(place, []).append(
            figures.clipped(names.get(entity["id"], entity["id"]), 24)
        )
    for place, group in groups.items():
        lines = group if len(group) <= 4 else [*group[:3], f"and {len(group) - 3} more"]
        plot.annotate("\n".join(lines), place, (10, 5), textcoords="offset points", fontsize=8)


def _timeline(page: Page, choices: Sequence[Choice]) -> None:
    caption = (
        "Above: what was at stake in each decision, which is its best option's value less its "
        "worst's; grey ones may be noise. Below: the return to expect after the option taken, "
        "which moves with the run's luck and choices. Bars are 95% intervals."
    )
    numbers, stakes = [choice.number for choice in choices], [choice.stake for choice in choices]
    with page.figure(caption, height=4, nrows=2, sharex=True) as (above, below):
        colours = [BLUE if choice.mattered else "#bbbbbb" for choice in choices]
        above.bar(
            numbers, [s.mean for s in stakes], 0.6, color=colours, yerr=figures.errors(stakes)
        )
        above.set_ylabel("at stake (return)")
        values = [choice.taken.value for choice in choices]
        figures.errorbars(below, numbers, values, **figures.style(0, joined=True))
        ticked = choices[:: -(-len(choices) // 14)]
        labels = [f"{choice.number}\n{choice.clock}".strip() for choice in ticked]
        below.set_xticks([choice.number for choice in ticked], labels)
        below.set(xlabel="decision", ylabel="expected return", xlim=(0.2, len(choices) + 0.8))


def _label(option: Valued) -> str:
    roles = [role for role, has in (("taken", option.taken), ("script", option.scripted)) if has]
    return f"[{', '.join(roles)}] {option.brief}" if roles else option.brief


def _options(page: Page, choice: Choice) -> None:
    page.heading(f"The options at {choice.name}")
    observation, options = choice.moment.observation, choice.options
    if observation is not None and not isinstance(observation, Struct) and _legible(observation):
        page.text(f"Observed: {figures.clipped(str(observation), 300)}")
    page.text(f"Taken: {figures.clipped(choice.taken.words, 2000)}")
    caption = (
        "Left: the mean return of the run after each option, the one taken in orange. Right: the "
        "difference from that one with the same luck, which is the sharper test. 95% intervals."
    )
    taken = next(place for place, option in enumerate(options) if option.taken)
    labels = list(map(_label, options))
    with page.figure(caption, height=figures.height_for(labels), ncols=2) as (left, right):
        values, gains = [o.value for o in options], [o.gain for o in options]
        figures.intervals(left, labels, values, "return", marked=taken)
        figures.intervals(right, [""] * len(options), gains, "gain over the one taken", zero=True)


def _legible(observation: Any) -> bool:
    """Whether its text says more than where it lies in memory."""
    return " object at 0x" not in str(observation)


def _tree(page: Page, choice: Choice, words: Words) -> None:
    decision: Any = choice.moment.decision
    page.heading(f"The top of the search tree at {choice.name}")
    page.text(
        f"Where {decision.iterations:,} iterations went. Each level is the next choice, over all "
        "that might be seen before it. These means guide the search and are biased: judge the "
        "options by the figures above."
    )
    page.outline(_branches(decision.tree, words, _BRANCHES))


def _branches(node: Node, words: Words, widths: Sequence[int]) -> list[Branch]:
    tried = [option for option in node.options if option.visits] if widths else []
    total = sum(option.visits for option in tried)
    return [
        Branch(
            words((option.action,) if words.joint else option.action),
            f"{option.visits:,} visits, mean {option.mean:.3g}",
            option.visits / total,
            _branches(node.after(option.action), words, widths[1:]),
        )
        for option in tried[: widths[0] if widths else 0]
    ]


def _outcomes(page: Page, choice: Choice) -> None:
    page.heading("The spread of outcomes")
    best, worst = choice.options[0], choice.options[-1]
    samples = {f"best: {_label(best)}": best.returns, f"worst: {_label(worst)}": worst.returns}
    caption = f"How single runs end after the best and the worst option of {choice.name}."
    with page.figure(caption, height=2.9) as plot:
        figures.shares(plot, samples, "return")
        figures.legend(plot, plot.containers, list(samples))


def _courses(page: Page, courses: Courses, expected: float) -> None:
    page.heading("How many courses of action are good")
    page.facts(
        {
            grade.capitalize(): f"{share.mean:.0%} ({share.low:.0%} to {share.high:.0%})"
            for grade, share in courses.shares.items()
        }
    )
    caption = (
        f"{len(courses.means):,} courses of action drawn at random, each a choice fixed in "
        "advance for every decision, and all replicated with the same luck. One is good from a "
        f"mean return of {courses.good:.3g}, and disastrous below {courses.disastrous:.3g}. "
        "The intervals allow for the sample of courses, and for their luck."
    )
    means, colours = courses.means, {"disastrous": RED, "middling": "#bbbbbb", "good": BLUE}
    grades = np.digitize(means, (courses.disastrous, courses.good))
    with page.figure(caption, height=2.9) as plot:
        bins = np.histogram_bin_edges([*means, expected], 30)
        parts = [means[grades == grade] for grade in range(3)]
        weights = [np.full(len(part), 100 / len(means)) for part in parts]
        plot.hist(parts, bins, weights=weights, stacked=True, color=list(colours.values()))
        line = plot.axvline(expected, color=ORANGE, linewidth=2)
        plot.set(xlabel="mean return of a course of action", ylabel="share of courses (%)")
        keys = [*(Patch(color=colour) for colour in colours.values()), line]
        figures.legend(plot, keys, [*colours, "the first choice taken"])


def _method(page: Page, found: Explanation) -> None:
    page.heading("Method and figures")
    page.text(
        f"Each option was followed by {found.decisions[0].stake.count:,} fresh runs, in which the "
        f"policy {found.then} made every later decision. They start from worlds that agree with "
        "what was known at the time, and the options of a decision meet the same luck. Where there "
        "were many options, separate runs picked the likeliest best and worst. Ranges are 95% "
        f"intervals. The seed {found.seed} repeats all of this."
    )
    for note in found.notes:
        page.text(note)
    rows = [
        (choice.number, _label(option), str(option.value), option.gain and f"{option.gain:+}")
        for choice in found.decisions
        for option in choice.options
    ]
    header = "Decision", "Option", "Return", "Gain over the one taken"
    page.table(header, rows, folded="Every option of every decision")
