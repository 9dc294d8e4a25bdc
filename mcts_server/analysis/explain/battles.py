"""What explaining a battle adds: a record's orders, and playbacks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mcts_server.analysis.episodes.players import Episode, Players
from mcts_server.analysis.explain.decision_points import Played
from mcts_server.analysis.explain.findings import Contrast, Findings
from mcts_server.analysis.reports.battles import replayed, still
from mcts_server.analysis.reports.playback import Run
from mcts_server.analysis.reports.words import capitalised, main_measures
from mcts_server.engagement.command.parts import Directive
from mcts_server.engagement.model import Engagement
from mcts_server.native import Rng
from mcts_server.samples import Sample
from mcts_server.scenario.orders import Order
from mcts_server.simulators.interface import RANDOM, Environment

_PAIRS, _PAIRS_SECONDS = (4, 30), 0.2  # of runs, among which the most typical is played back
_MARKED = 6  # orders on a map


def is_battle(env: Environment) -> bool:
    """Whether a simulator is the engagement model, which has orders, measures and recordings."""
    return isinstance(env.simulator, Engagement)


def recorded_action(env: Environment, result: Mapping[str, Any]) -> tuple[Engagement, Any]:
    """The orders of a decide result as a first action, and the battle in which that is legal."""
    battle = env.simulator
    directives = tuple(Directive(**directive) for directive in result.get("directives", ()))
    legal = env.complete(battle.initial_state(Rng(0)), directives, env.policy()).action
    if directives == legal:
        return battle, directives
    # An order's `at` is the side's order delay, which the battle adds itself.
    return battle.proposing([Order(**order | {"at": None}) for order in result["orders"]])


def whole_run(played: Played) -> list[Run]:
    """The run that is explained, if it is a battle."""
    env, actions = played.episode.environment, played.episode.actions
    return [replayed("The run", env.simulator, played.start, actions)] if is_battle(env) else []


def both_ways(found: Findings, env: Environment, follow: Players) -> tuple[list[Run], str]:
    """The two options of the contrast on maps, and a caption. Only a battle's maps move."""
    contrast, point = found.contrast, found.contrast.decision.point
    if not (found.is_clear and point.situation):
        return [], ""
    actions = contrast.better.action, contrast.worse.action
    options = list(zip(map(capitalised, found.commands()), actions, strict=True))
    if not is_battle(env):
        runs = [still(title, env.situation(point.state, a) or {}) for title, a in options]
        if not any(run.marked for run in runs):
            runs = [still(f"The situation {contrast.decision.when}", point.situation)]
        return runs, "What was known at the decision."
    truth, runs = env.simulator, []
    start, remark = _typical(contrast, follow, truth)
    players = Players(truth, follow.names[0], None, follow.options)
    for title, action in options:
        episode = Episode(players, found.seed, start, point.past)
        episode.take(action)
        episode.finish()
        orders = truth.briefing(point.state, action)
        marked = [orders[place] for place in list(contrast.parts)[:_MARKED]]
        marked = [order for order in marked if order["changed"] or len(marked) == 1]
        runs.append(replayed(title, truth, start, episode.actions, marked))
    return runs, f"Both options, played from the true situation with the same luck. {remark}"


def _typical(contrast: Contrast, follow: Players, truth: Engagement) -> tuple[Any, str]:
    """The true state, with random numbers under which the two runs end much as the means do; and
    what all the pairs that were tried say."""
    state, options = contrast.decision.point.state, (contrast.better, contrast.worse)
    policy, names = follow.names[0], main_measures(contrast.differences)
    if not all(follow.scripts) or policy == RANDOM or truth.players > 1:
        return state, "One pair of runs may be unlike the means above."
    count = int(np.clip(truth.runs_in(_PAIRS_SECONDS), *_PAIRS))
    starts = [truth.reseeded(state, Rng(seed)) for seed in contrast.seeds[:count].tolist()]

    def outcome(start: Any, action: Any) -> list[float]:
        run = truth.playback(start, [action], policy, frames=2)
        return [run["reward"], *(run["measures"][name] for name in names)]

    outcomes = np.array([[outcome(start, o.action) for o in options] for start in starts])
    means = np.array([[o.value.mean, *(o.measures[name].mean for name in names)] for o in options])
    errors = (outcomes - means) / (outcomes.std(axis=(0, 1)) + 1e-9)
    unlike = (errors**2).sum(axis=(1, 2)) + (np.diff(errors, axis=1) ** 2).sum(axis=(1, 2))
    better, worse = (
        Sample(returns, np.zeros(count), {}, ranges=follow.environment.ranges)
        for returns in outcomes[:, :, 0].T
    )
    return starts[int(unlike.argmin())], (
        f"Of {len(starts)} such pairs, this ends most like the means above. Over them all, against "
        f"the enemy as he really is, the gain is {better.gain(worse):+}."
    )
