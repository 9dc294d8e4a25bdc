"""Plays the run to be explained, and keeps each decision in a form that can be tried again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from mcts_server.analysis.episodes import lent
from mcts_server.analysis.episodes.episode import Cast, Episode, Seen, tell
from mcts_server.analysis.episodes.policies import (
    RANDOM,
    SCRIPTED,
    rollout_name,
    script,
    script_names,
)
from mcts_server.engine.decision import Decision
from mcts_server.engine.driver import draw_world
from mcts_server.engine.planner import Planner
from mcts_server.engine.playouts import luck, playouts
from mcts_server.native import Rng
from mcts_server.options import Watch
from mcts_server.simulators.lent.futures import Futures
from mcts_server.simulators.lent.jobs import Lender

_RANKED, _DRAWN = 40, 20  # candidates taken from the search's order, and at random

Runs = Callable[[np.ndarray, int | None, int | None], np.ndarray]
"""For each seed, the return from a moment on: after the candidate with this index, or else under
the random course of action with this seed. Worlds are drawn from what was known at the moment."""


@dataclass(frozen=True)
class Moment:
    """A decision of the run at which there was a choice."""

    step: int
    candidates: Sequence[Any]  # the one taken first
    scripted: int | None  # the script's choice among them
    decision: Decision | None  # the search behind it
    earned: float  # the return so far
    weight: float  # the discount on what follows
    open: Callable[[], Runs]
    observation: Any = None
    situation: dict[str, Any] | None = None  # what a map shows


@dataclass(frozen=True)
class Story:
    """A run."""

    moments: Sequence[Moment]  # the first few
    choices: int  # how many there were in all
    total: float
    futures: str = "sampled"


def play_story(
    cast: Cast, follow: Cast, seed: int, *, most: int, particles: int, watch: Watch
) -> Story:
    """Play an episode. `follow` plays on from each option when it is measured."""
    simulator = cast.simulator
    episode = Episode(cast, seed, search_seed=cast.options.seed)
    belief = Planner(simulator, particles=particles, seed=seed)
    past: list[Seen] = [(None, cast.observations(episode.state))]
    moments: list[Moment] = []
    choices = 0
    while not episode.over:
        state, mover = episode.state, episode.mover
        now = episode.time, episode.earned, episode.weight
        action, decision = episode.move(watch)
        if len(moments) < most:
            tell(belief, past[-1][0], past[-1][1][0], first=len(past) == 1)
        candidates, scripted = _candidates(cast, state, action, decision) if mover == 0 else ([], 0)
        choices += len(candidates) > 1
        if len(candidates) > 1 and len(moments) < most:
            runs = partial(_runs, follow, belief.worlds, past.copy(), candidates)
            drawn = simulator.situation(state, action) if hasattr(simulator, "situation") else None
            step, earned, weight = now
            moment = Moment(step, candidates, scripted, decision, earned, weight, runs)
            moments.append(replace(moment, observation=past[-1][1][0], situation=drawn))
        if len(moments) < most and not episode.over:
            past.append((action, cast.observations(episode.state)))
    return Story(moments, choices, episode.earned)


def _runs(follow: Cast, worlds: Sequence[Any], past: list[Seen], candidates: list[Any]) -> Runs:
    simulator, joint = follow.simulator, hasattr(follow.simulator, "pending")
    wandering = Cast(simulator, RANDOM, follow.names[-1], follow.options)

    def runs(seeds: np.ndarray, first: int | None, course: int | None) -> np.ndarray:
        cast = wandering if first is None else follow
        if cast.one_script and (first is not None or cast.players == 1):
            parts = () if first is None else candidates[first] if joint else [candidates[first]]
            name = rollout_name(simulator, cast.names[0])
            found = playouts(
                simulator, seeds, worlds=worlds, first=parts, policy=name, policy_seed=course
            )
            return found.returns[:, 0]
        returns = []
        for seed in seeds.tolist():
            world = draw_world(simulator, worlds, luck(seed, -1))
            episode = Episode(cast, seed, world, past, course=course)
            if first is not None:
                episode.take(candidates[first])
            returns.append(episode.finish())
        return np.array(returns)

    return runs


def _candidates(
    cast: Cast, state: Any, action: Any, decision: Decision | None
) -> tuple[list[Any], int | None]:
    """The actions worth measuring, and which of them is the script's."""
    simulator, rng = cast.simulator, Rng(0)
    anyhow = script(simulator, RANDOM)
    usual = script(simulator, SCRIPTED) if SCRIPTED in script_names(simulator) else None
    if not hasattr(simulator, "pending"):
        found = [action, *([usual(state, rng)] if usual else [])]
        others = _spread(simulator.actions(state), decision, rng)
    else:
        joined = partial(_joined, simulator, state, rng)
        found = [action, *filter(None, [usual and joined((), usual)])]
        changes = zip(range(_RANKED), _changes(simulator, state, action, decision), strict=False)
        others = [joined(parts, cast.stand_in) for _, parts in changes]
        others += [joined((), anyhow) for _ in range(_DRAWN)]
    distinct = list(dict.fromkeys([*found, *others]))
    return distinct, distinct.index(found[1]) if found[1:] else None


def _spread(legal: Sequence[Any], decision: Decision | None, rng: Rng) -> list[Any]:
    """Every action; or, of very many, the search's favourites and a sample."""
    legal = list(legal)
    if len(legal) <= _RANKED + _DRAWN:
        return legal
    ranked = [option.action for option in decision.options[:_RANKED]] if decision else []
    favourites = [action for action in ranked if action in legal]
    return favourites + rng.sample(legal, _RANKED + _DRAWN - len(favourites))


def _changes(
    simulator: Any, state: Any, action: tuple[Any, ...], decision: Decision | None
) -> Iterator[tuple[Any, ...]]:
    """A joint action with one part changed: each part's runner-up first, then its third, ..."""
    rng, alternatives = Rng(0), []
    for place, part in enumerate(action):
        legal = list(simulator.actions(state))
        options = decision.parts[place] if decision and place < len(decision.parts) else ()
        ranked = dict.fromkeys([*(o.action for o in options if o.action in legal), *legal])
        alternatives.append([(place, other) for other in ranked if other != part][:_RANKED])
        if len(alternatives) == _RANKED:
            break
        state, _ = simulator.step(state, part, rng)
    for rank in zip_longest(*alternatives):
        for place, other in filter(None, rank):
            yield (*action[:place], other, *action[place + 1 :])


def _joined(simulator: Any, state: Any, rng: Rng, parts: Sequence[Any], rule: Any) -> Any:
    """A whole joint action: `parts` where they are legal, and elsewhere the choice of `rule`."""
    taken: list[Any] = []
    while (legal := simulator.actions(state)) and (not taken or simulator.pending(state)):
        wanted = len(taken) < len(parts) and parts[len(taken)] in legal
        taken.append(parts[len(taken)] if wanted else rule(state, rng))
        if taken[-1] not in legal:  # a script may follow rules that this model leaves out
            return ()
        state, _ = simulator.step(state, taken[-1], rng)
    return tuple(taken)


def lend_story(
    lender: Lender,
    seed: int,
    history: Sequence[Any],
    choose: Callable[[Futures], tuple[Any, Decision | None]],
    *,
    hindsight: bool,
    most: int,
) -> Story:
    """Play a lent run: the decisions of `history`, and then those of `choose`."""
    turns = Futures(lender, seed, history, hindsight).opening.turns  # refuses a false history now
    taken: list[Any] = []
    moments: list[Moment] = []
    choices = 0
    while not lent.is_over((futures := Futures(lender, seed, taken, hindsight)).opening):
        turn, step = futures.present, len(taken)
        action, decision = (history[step], None) if step < len(turns) - 1 else choose(futures)
        choices += len(turn.actions) > 1
        if len(turn.actions) > 1 and len(moments) < most:
            usual = [] if turn.default is None else [turn.default]
            listed = [action, *usual, *_spread(turn.actions, decision, Rng(0))]
            places = list(dict.fromkeys(lent.place(other, turn.actions) for other in listed))
            moments.append(
                Moment(
                    step,
                    [turn.actions[place] for place in places],
                    places.index(lent.place(turn.default, turn.actions)) if usual else None,
                    decision,
                    *lent.earned(futures.opening),
                    partial(_lent_runs, lender, seed, tuple(taken), hindsight, places),
                    turn.observation,
                )
            )
        taken.append(action)
    return Story(moments, choices, lent.earned(futures.opening)[0], futures.name)


def _lent_runs(
    lender: Lender, seed: int, history: Sequence[Any], hindsight: bool, places: Sequence[int]
) -> Runs:
    futures = Futures(lender, seed, history, hindsight)

    def runs(seeds: np.ndarray, first: int | None, course: int | None) -> np.ndarray:
        place = None if first is None else places[first]
        return np.array(futures.playouts(seeds, place, scripted=course is None, policy_seed=course))

    return runs
