"""What explaining a battle adds: a record's orders, and playbacks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mcts_server.analysis.episodes.players import Episode, Players
from mcts_server.analysis.explain.findings import Findings
from mcts_server.analysis.explain.moments import Played
from mcts_server.analysis.reports.battles import replayed, still
from mcts_server.analysis.reports.playback import Run
from mcts_server.analysis.reports.words import capitalised, main_measures
from mcts_server.engagement.model import Engagement
from mcts_server.engagement.parts import Directive
from mcts_server.native import Rng
from mcts_server.scenario.orders import Order
from mcts_server.simulators.interface import RANDOM, Environment

_PAIRS, _PAIRS_SECONDS = 30, 0.1  # of runs, among which the most typical is played back
_MARKED = 6  # orders on a map


def is_battle(world: Environment) -> bool:
    """Whether a simulator is the engagement model, which has orders, measures and recordings."""
    return isinstance(world.simulator, Engagement)


def recorded_action(world: Environment, result: Mapping[str, Any]) -> tuple[Engagement, Any]:
    """The orders of a decide result as a first action, and the battle in which that is legal."""
    battle = world.simulator
    directives = tuple(Directive(**directive) for directive in result.get("directives", ()))
    if (
        directives
        == world.complete(battle.initial_state(Rng(0)), directives, world.policy()).action
    ):
        return battle, directives
    return battle.proposing([Order(**order) for order in result["orders"]])


def playbacks(found: Findings, played: Played, follow: Players) -> tuple[list[Run], list[Run]]:
    """The contrast both ways, and the run itself. Of another simulator with a map, stills."""
    world, contrast = played.episode.environment, found.contrast
    if is_battle(world):
        whole = replayed("The run", world.simulator, played.start, played.episode.actions)
        return _both_ways(found, follow, world.simulator) if found.is_clear else [], [whole]
    if not contrast.choice.moment.situation:
        return [], []
    state, options = contrast.choice.moment.state, (contrast.better, contrast.worse)
    stills = [
        still(capitalised(title), world.situation(state, option.action) or {})
        for title, option in zip(found.commands(), options, strict=True)
    ]
    if not any(run.marked for run in stills):
        return [
            still(f"The situation {contrast.choice.when}", contrast.choice.moment.situation)
        ], []
    return stills, []


def _both_ways(found: Findings, follow: Players, truth: Engagement) -> list[Run]:
    """The two options of the contrast, played from the true state with the same random numbers."""
    contrast, runs = found.contrast, []
    state, past = contrast.choice.moment.state, contrast.choice.moment.past
    start = _typical(found, follow, truth)
    players = Players(truth, follow.names[0], None, follow.options)
    for option, title in zip((contrast.better, contrast.worse), found.commands(), strict=True):
        episode = Episode(players, found.seed, start, past)
        episode.take(option.action)
        episode.finish()
        orders = truth.briefing(state, option.action)
        marked = [orders[place] for place in list(contrast.parts)[:_MARKED]]
        marked = [order for order in marked if order["changed"] or len(marked) == 1]
        runs.append(replayed(capitalised(title), truth, start, episode.actions, marked))
    return runs


def _typical(found: Findings, follow: Players, truth: Engagement) -> Any:
    """The true state, with random numbers under which the two runs end much as the means do."""
    contrast, policy = found.contrast, follow.names[0]
    state, options = contrast.choice.moment.state, (contrast.better, contrast.worse)
    if not all(follow.scripts) or policy == RANDOM or truth.players > 1:
        return state
    count = min(_PAIRS, truth.runs_in(_PAIRS_SECONDS))
    starts = [truth.reseeded(state, Rng(seed)) for seed in contrast.seeds[:count].tolist()]
    names = main_measures(contrast.differences)

    def outcome(start: Any, action: Any) -> list[float]:
        run = truth.playback(start, [action], policy, frames=2)
        return [run["reward"], *(run["measures"][name] for name in names)]

    outcomes = np.array([[outcome(start, o.action) for o in options] for start in starts])
    means = np.array([[o.value.mean, *(o.measures[name].mean for name in names)] for o in options])
    errors = (outcomes - means) / (outcomes.std(axis=(0, 1)) + 1e-9)
    unlike = (errors**2).sum(axis=(1, 2)) + (np.diff(errors, axis=1) ** 2).sum(axis=(1, 2))
    return starts[int(unlike.argmin())]
