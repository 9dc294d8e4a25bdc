"""Whole runs under a fixed policy, with common random numbers: the fair way to compare choices."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mcts_server.engine import machine
from mcts_server.engine.driver import draw_world
from mcts_server.engine.plain import rollouts, traits_of
from mcts_server.engine.search import as_worlds
from mcts_server.errors import unknown
from mcts_server.native import Rng, jit, reseed, signed, specialise
from mcts_server.simulators.compiled import Compiled


class Playouts(NamedTuple):
    """The outcome of one run for each seed."""

    returns: np.ndarray  # [run, player], discounted
    steps: np.ndarray  # [run], not counting those within a joint action


def playouts(
    simulator: Any,
    seeds: Sequence[int] | np.ndarray,
    *,
    state: Any = None,
    worlds: Sequence[Any] = (),
    first: Sequence[Any] = (),
    policy: str = "default",
    policy_seed: int | None = None,
) -> Playouts:
    """Run from `state`, one of `worlds` or the start: the actions `first`, and then `policy`.

    That is "default" (the rollout policy), "random", or a name in the simulator's `policies`.
    It also stands in for an action of `first` that is not legal in some world. With a
    `policy_seed` it makes the same draws in every run, which makes it one fixed course of action.
    """
    compiled = isinstance(simulator, Compiled)
    default = simulator.method("policy") if compiled else getattr(simulator, "default_action", None)
    known = {"default": default, "random": None, **getattr(simulator, "policies", {})}
    if policy not in known:
        raise unknown("policy", policy, known)
    if not isinstance(seeds, np.ndarray):
        seeds = np.array([signed(int(seed)) for seed in seeds], np.int64)
    whims = ~seeds if policy_seed is None else np.full(len(seeds), signed(policy_seed))
    pairs = np.column_stack([seeds.astype(np.int64), whims.astype(np.int64)])
    run = _compiled if compiled else _plain
    return run(simulator, pairs, worlds or as_worlds(simulator, state), first, known[policy])


def luck(seed: int, time: int, part: int = 0) -> Rng:
    """The generator that the playout of `seed` steps with, after `time` steps and `part` parts.

    Time -1 draws the world. An episode that steps with these meets the luck of that playout.
    """
    rng = Rng()
    machine.set_luck(rng, signed(seed), time, part)
    return rng


def _compiled(
    simulator: Compiled, seeds: np.ndarray, worlds: Sequence[Any], first: Sequence[Any], policy: Any
) -> Playouts:
    if policy is not simulator.method("policy"):
        simulator = simulator.using(policy=policy)
    found = Playouts(np.zeros((len(seeds), simulator.players)), np.zeros(len(seeds), np.int64))
    numbers = np.array([simulator.number(action) for action in first], np.int32)
    m = machine.build(simulator, worlds)
    with machine.explained(m):
        _play_all(m, seeds, numbers, found.returns, found.steps)
    return found


@jit
def _play_all(m: Any, seeds: np.ndarray, first: np.ndarray, returns: Any, steps: Any) -> None:
    for run in range(len(seeds)):
        machine.set_luck(m.chance, seeds[run, 0], -1, 0)
        reseed(m.whim, seeds[run, 1])
        machine.start(m, m.chance)
        machine.play_out(m, machine.legal(m), seeds[run, 0], first, returns[run])
        steps[run] = m.time


def _plain(
    simulator: Any, seeds: np.ndarray, worlds: Sequence[Any], first: Sequence[Any], policy: Any
) -> Playouts:
    chance, whim = Rng(), Rng()
    taken: list[Any] = []

    def opening(state: Any, rng: Rng) -> Any:
        legal = simulator.actions(state)
        if len(taken) < len(first) and first[len(taken)] in legal:
            return first[len(taken)]
        return policy(state, rng) if policy else rng.choice(legal)

    traits = traits_of(simulator, draw_world(simulator, worlds, chance))
    set_luck, seed = specialise(machine.set_luck, chance, 0, 0, 0).entry_point, 0

    def before_step(time: int, part: int) -> None:
        set_luck(chance._address, seed, time, part)

    roll = rollouts(
        simulator, traits, opening if first else policy, chance, whim, None, before_step
    )
    found = Playouts(np.zeros((len(seeds), traits.players)), np.zeros(len(seeds), np.int64))
    for run, (seed, whim_seed) in enumerate(seeds.tolist()):  # noqa: B007
        before_step(-1, 0)
        reseed(whim, whim_seed)
        taken.clear()
        state = draw_world(simulator, worlds, chance)
        found.steps[run] = roll(state, simulator.actions(state), 0, taken, found.returns[run])
    return found
