"""TD(λ): learn the value of a teacher's play, then improve on it by self-play."""

import copy
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mcts_server.errors import Error, InputError, SimulatorError, unknown
from mcts_server.learning.dynamics import named_policy
from mcts_server.learning.episodes import EVERYBODY, FIRST_PLAYER, NOBODY, Player
from mcts_server.learning.lookahead import can_look_ahead, class_name
from mcts_server.learning.model import (
    FINAL_TESTS,
    CurvePoint,
    Model,
    blank_model,
    for_network,
    shape_of,
)
from mcts_server.learning.network import add_episode, initialise, update_weights
from mcts_server.learning.settings import check_settings, resolve_settings
from mcts_server.measures import RETURN
from mcts_server.native import mix, signed
from mcts_server.options import Progress, Watch
from mcts_server.simulators.environment import environment
from mcts_server.simulators.interface import DEFAULT
from mcts_server.statistics import estimate

_POINTS = 20  # on the learning curve
_SAMPLE_EPISODES, _SAMPLE_NUMBERS = 200, 2_000_000  # at most, to find the features' units
_SAVE_SECONDS, _WATCH_SECONDS = 30.0, 0.02


def train(
    sim: Any,
    *,
    save: Callable[[Model], None] | None = None,
    resume: Model | None = None,
    parameters: Mapping[str, Any] | None = None,
    watch: Watch | None = None,
    **settings: Any,
) -> Model:
    """Learn the value of a simulator's states. Other keywords are fields of `Settings`.

    `save` is given the model at the start, now and then, and at the end. An unfinished one can be
    given as `resume`, and then ends as it would have without the break. `parameters` are the
    simulator's, for the model to record.
    """
    model = _begin(sim, settings, parameters or {}) if resume is None else _reopen(resume, settings)
    plan, net, env = model.settings, model.net, environment(sim)
    if plan.teacher not in (teachers := [DEFAULT, *env.policy_names]):
        raise unknown("teacher", plan.teacher, teachers)
    teacher = named_policy(env, plan.teacher)
    tester = Player(model.attach(sim), teacher)
    curriculum = env.optional("curriculum", list)()
    players = [Player(model.attach(task), teacher) for task in curriculum] or [tester]
    if resume is None:
        initialise(net, plan, *_sample(tester, plan.seed))
        model.teacher = _test(model, tester, NOBODY, final=True)
    if save:  # so that a place which cannot be written fails before the work
        save(model)
    gradient = np.zeros_like(net.weights)
    begun = saved = watched = time.monotonic()
    first, stopped = model.episodes, False
    while model.episodes < plan.episodes and not stopped:
        before, left = model.episodes, 1 - model.episodes / plan.episodes
        model.episodes = min(before + plan.batch, plan.episodes)
        for number in range(before, model.episodes):
            player = players[number % len(players)]
            seats = EVERYBODY if model.plays and number >= plan.teacher_episodes else NOBODY
            player.play(_training_seed(plan.seed, number), seats, plan.explore * left)
            if not math.isfinite(add_episode(net, player.episode, plan.trace_decay, gradient)):
                _check_features(player.episode.features[: player.episode.steps])
                raise Error(
                    f"training diverged in episode {number:,}: use a rate below {plan.rate}"
                )
        model.updates += 1
        rate = plan.rate * (1 if plan.classic else left)
        update_weights(net, gradient, model.moments, rate, model.updates)

        due = model.episodes * _POINTS // plan.episodes > before * _POINTS // plan.episodes
        if due:
            seats = FIRST_PLAYER if model.plays else NOBODY
            model.curve.append(_test(model, tester, seats, model.episodes == plan.episodes))
        now = time.monotonic()
        if watch and (due or now - watched > _WATCH_SECONDS):
            fraction = (model.episodes - first) / (plan.episodes - first)
            stopped, watched = bool(watch(Progress(model.episodes, fraction, now - begun))), now
        if save and (due or stopped or now - saved > _SAVE_SECONDS):
            save(model)
            saved = now
    return model


def _begin(sim: Any, given: Mapping[str, Any], parameters: Mapping[str, Any]) -> Model:
    env = for_network(sim, given.get("network", "default"))
    settings = resolve_settings(env, given)
    model = blank_model(class_name(sim), settings, *shape_of(env, settings)[1:])
    model.parameters, model.plays = dict(parameters), can_look_ahead(env)
    model.return_range = env.ranges.get(RETURN)
    return model


def _reopen(model: Model, given: Mapping[str, Any]) -> Model:
    check_settings(given)
    settings = replace(model.settings, **given)
    for name in sorted(given.keys() - {"episodes"}):
        if getattr(settings, name) != (kept := getattr(model.settings, name)):
            raise InputError(
                f"{model.source} was trained with {name} {kept}: on resuming, only episodes "
                "can change"
            )
    if settings.episodes < model.episodes:
        raise InputError(
            f"{model.source} has had {model.episodes:,} episodes already, and episodes counts them "
            "too: ask for more"
        )
    return replace(copy.deepcopy(model), settings=settings)


def _training_seed(seed: int, number: int) -> int:
    """Always negative, so that no test meets it."""
    return mix(signed(seed), number) | -(2**63)


def _sample(player: Player, seed: int) -> tuple[np.ndarray, list[float]]:
    """Features and returns that the teacher meets with much exploration."""
    features, returns, size = [], [], 0
    for number in range(_SAMPLE_EPISODES):
        returns.append(player.play(_training_seed(seed, ~number), NOBODY, number % 4 / 3))
        features.append(player.episode.features[: player.episode.steps].copy())
        if (size := size + features[-1].size) > _SAMPLE_NUMBERS:
            break
    if not size:
        raise SimulatorError("the run is over at its start, so there is nothing to learn")
    _check_features(sample := np.concatenate(features))
    return sample, returns


def _check_features(features: np.ndarray) -> None:
    for state, place in np.argwhere(~np.isfinite(features))[:1]:
        raise SimulatorError(f"feature {place} is {features[state, place]}: each must be finite")


def _test(model: Model, player: Player, seats: int, final: bool) -> CurvePoint:
    """Play without exploring."""
    count = model.settings.test_episodes * (FINAL_TESTS if final else 1)
    returns, squares, steps = np.empty(count), 0.0, 0
    unused = np.zeros_like(model.net.weights)
    for number in range(count):
        returns[number] = player.play(mix(0, number) & 2**63 - 1, seats)
        squares += add_episode(model.net, player.episode, 0.0, unused)
        steps += player.episode.steps * int(model.net.widths[-1])
    found, difference = estimate(returns), math.sqrt(squares / max(steps, 1))
    return CurvePoint(model.episodes, found.mean, found.stderr, difference)
