"""Steps a simulator from compiled code. `r` is a runner's struct, which has one present state.

Code written against a runner is compiled once and drives every kind of simulator. The kinds differ
only here: a compiled one is called by address, and any other through Python callbacks.

An action is an integer. For a compiled simulator it is the place of its label. Otherwise it is its
place among the legal actions, or NUMBERED plus a number that the callbacks have given it.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.errors import SimulatorError
from mcts_server.native import (
    call,
    call_python,
    jit,
)
from mcts_server.simulators.run_state import RunState
from mcts_server.simulators.seeding import draw_index, seed_policy, seed_step

BY_POLICY = -1  # as an action: whatever the policy chooses
NUMBERED = 1 << 30
CODES = 128  # actions that a learned policy tells apart
MISSES = 1000  # worlds in a row with no legal action, before the run counts as over

_STEPS = limits.STEPS


class Endless(Exception):
    """A run has outlasted `limits.STEPS`."""


class NotFinite(Exception):
    """The last step gave a reward that is not finite."""


@jit(inline=True)
def _list_actions(r: RunState) -> None:
    call(r.legal, r.number, (r.simulator, r.state, r.actions))
    r.count = r.number[0]


@jit
def start(r: RunState, world: int) -> None:
    """Begin a run in the world of this index, or for -1 in a random one."""
    before = r.rng.counter
    if world < 0:
        world = r.rng.randrange(r.world_count) if r.world_count > 1 else 0
    if r.python:
        r.count = call_python(r.start, world)
    else:
        words, source = r.content, r.worlds[world]
        for i in range(len(words)):
            words[i] = source[i]
        if r.start:
            call(r.start, r.number, (r.simulator, r.state, r.rng))
        _list_actions(r)
    r.time = r.part = r.steps = 0
    r.pending, r.drew = False, r.rng.counter != before
    r.stochastic |= r.drew
    r.random |= r.drew


@jit(inline=True)
def is_over(r: RunState) -> bool:
    """Whether the run has ended, or reached its horizon."""
    return r.count == 0 or r.time == r.horizon > 0


@jit(inline=True)
def legal_action(r: RunState, index: int) -> int:
    """One of the `r.count` legal actions."""
    return index if r.python else r.actions[index]


@jit(inline=True)
def mover(r: RunState) -> int:
    """The player to move in a compiled simulator."""
    if not r.mover:
        return 0
    call(r.mover, r.number, (r.simulator, r.state))
    if not 0 <= r.number[0] < r.players:
        raise SimulatorError("mover must return a number from 0 to players - 1")
    return r.number[0]


@jit(inline=True)
def _compiled_choice(r: RunState) -> int:
    address = r.policies[mover(r)] if len(r.policies) else r.policy
    if not address:
        return r.actions[draw_index(r.policy_rng, r.count)]
    call(address, r.number, (r.simulator, r.state, r.policy_rng))
    return r.number[0]


@jit
def default_action(r: RunState) -> int:
    """What the policy would choose, with the random numbers of `r.policy_rng`."""
    if not r.python:
        return _compiled_choice(r)
    return call_python(r.policy, 0) if r.policy else draw_index(r.policy_rng, r.count)


@jit(inline=True)
def list_codes(r: RunState) -> bool:
    """Have `r.actions` name the legal actions by numbers that last, unless there are over CODES."""
    if r.python and r.count <= CODES:
        call_python(r.encode, 0)
    return r.count <= CODES


@jit
def sample_action(r: RunState) -> int:
    """One more candidate action, drawn with `r.policy_rng`."""
    if r.python:
        return call_python(r.propose, 0)
    call(r.propose, r.number, (r.simulator, r.state, r.policy_rng))
    return r.number[0]


@jit
def prior(r: RunState, action: int) -> float:
    """The simulator's prior for a legal action."""
    if r.python:
        call_python(r.merit, action)
    else:
        call(r.merit, r.real, (r.simulator, r.state, action))
    return r.real[0]


@jit
def if_legal(r: RunState, number: int) -> int:
    """The action that has this number in `Runs`, or BY_POLICY if it is -1 or not legal."""
    if number < 0:
        return BY_POLICY
    if r.python:
        return NUMBERED + number  # the callback looks
    found = r.propose != 0
    for i in range(r.count):
        found |= r.actions[i] == number
    return number if found else BY_POLICY


@jit(inline=True)
def _apply(r: RunState, simulator: Any, state: Any, action: int) -> None:
    """Take a step of a compiled simulator, and list the actions after it."""
    call(r.apply, r.rewards, (simulator, state, action, r.rng))
    _list_actions(r)


def _stepping(apply: Any, players: int) -> tuple[Any, Any]:
    """The functions that take a step and finish a run, made around one like `_apply`."""

    @jit(inline=True)
    def step(r: RunState, simulator: Any, state: Any, action: int) -> None:
        if not players and r.python:
            if action == BY_POLICY and not r.policy:
                action = draw_index(r.policy_rng, r.count)
            reply = call_python(r.apply, action)
            r.count, r.pending = abs(reply), reply < 0
        else:
            if r.poll:
                call_python(r.poll, 0)
            if action == BY_POLICY:
                action = _compiled_choice(r)
            apply(r, simulator, state, np.int64(action))
            if r.midway:
                call(r.midway, r.flag, (r.simulator, r.state))
                r.pending = r.flag[0]
        r.trail[np.uint64(min(r.steps, _STEPS - 1))] = action
        r.steps += 1
        for player in range(players or r.players):
            if not math.isfinite(r.rewards[player]):
                raise NotFinite
        r.part = r.part + 1 if r.pending else 0
        r.time += not r.pending
        if r.steps > _STEPS and (r.part > _STEPS or (r.time > _STEPS and not r.horizon)):
            raise Endless

    @jit(allocates=bool(players))
    def play_on(
        r: RunState,
        simulator: Any,
        state: Any,
        seeds: Any,
        first: Any,
        decisions: int,
        returns: Any,
    ) -> float:
        for player in range(players or r.players):
            returns[player] = 0.0
        weight, taken, until, steps = 1.0, 0, r.time + decisions, r.steps
        while not (is_over(r) or r.recorded) and (r.pending or r.time < until or not r.estimate):
            action = BY_POLICY
            if taken < len(first) and r.time < until:
                action = if_legal(r, first[taken])
                taken += 1
            seed_step(r.rng, seeds[0], r.time, r.part)
            seed_policy(r.policy_rng, seeds[1], r.time, r.part)
            before = r.rng.counter + r.policy_rng.counter
            step(r, simulator, state, action)
            if not r.random:
                r.random = r.rng.counter + r.policy_rng.counter != before
            for player in range(players or r.players):
                returns[player] += weight * r.rewards[player]
            if not r.pending:
                weight *= r.discount
        r.total_steps += r.steps - steps
        return weight

    return step, play_on


_step, play_by_address = _stepping(_apply, 0)


@cache
def inlined_loop(own_apply: Any, legal: Any, players: int) -> Any:
    """The loop of a rollout with a compiled simulator's own methods in it."""
    own_apply, legal = (jit(inline=True)(method.py_func) for method in (own_apply, legal))

    @jit(inline=True)
    def apply(r: RunState, simulator: Any, state: Any, action: int) -> None:
        reward = own_apply(simulator, state, action, r.rng)
        for player in range(players):
            r.rewards[player] = reward[player] if players > 1 else reward
        r.count = legal(simulator, state, r.actions)

    return _stepping(apply, players)[1]


@jit
def step(r: RunState, action: int) -> None:
    """Take a step with the random numbers of `r.rng`, leaving the rewards in `r.rewards`."""
    before = r.rng.counter
    _step(r, r.simulator, r.state, action)
    r.drew = r.rng.counter != before
    r.stochastic |= r.drew
    r.random |= r.drew
    r.total_steps += 1


@jit(inline=True)
def repeat(r: RunState, action: int, last: bool) -> None:
    """Take a step that is known to be certain, listing the legal actions only after the `last`."""
    if r.python or last:
        step(r, action)
    else:
        call(r.apply, r.rewards, (r.simulator, r.state, np.int64(action), r.rng))
        r.trail[r.steps] = action
        r.steps += 1
        r.total_steps += 1


@jit(inline=True)
def observation_hash(r: RunState, player: int) -> int:
    """A number for what a player of a compiled simulator sees: all, unless it has `view`."""
    if r.observe:
        call(r.observe, r.number, (r.simulator, r.state, player))
        return r.number[0]
    digest = 0
    for word in r.content:
        digest = (digest ^ word) * 0x2545F4914F6CDD1D
        digest ^= (digest >> 32) & 0xFFFFFFFF
    return digest


NOBODY, MOVER, EVERYBODY, ROUGHLY = range(4)


@jit(inline=True)
def _rough_hash(r: RunState) -> int:
    digest = 0
    for index in r.discrete:
        digest = (digest ^ r.content[index]) * 0x2545F4914F6CDD1D
        digest ^= (digest >> 32) & 0xFFFFFFFF
    return digest


@jit(inline=True)
def identify(r: RunState, observers: int) -> int:
    """Return the player to move, and hash the state for the tree.

    `r.hashes[0]` stands for the legal actions, and `r.hashes[1 + player]` for what a player sees,
    if it is among the `observers`: NOBODY, the MOVER or EVERYBODY. ROUGHLY is for a single player,
    and leaves out the real numbers.
    """
    if r.python:
        return call_python(r.identify, observers)
    player, digest = mover(r), r.count
    for i in range(r.count):
        digest = digest * 0x2545F4914F6CDD1D + r.actions[i]
    r.hashes[0] = digest
    for observer in range(r.players):
        if observers == EVERYBODY or (observers == MOVER and observer == player):
            r.hashes[1 + observer] = observation_hash(r, observer)
    if observers == ROUGHLY:
        r.hashes[1] = observation_hash(r, 0) if r.observe else _rough_hash(r)
    return player


@jit(inline=True)
def save(r: RunState, node: int, whole: bool) -> None:
    """Note the legal actions under a node's index and, with `whole`, the state for `restore`."""
    if r.python:
        call_python(r.save, node if whole else -node)


@jit(inline=True)
def restore(r: RunState, node: int) -> bool:
    """Go back to the state saved for a node, if there is one. The caller sets the counters."""
    count = call_python(r.restore, node) if r.restore else 0
    r.count = count or r.count
    return count > 0


@jit(inline=True)
def finish(r: RunState, run: int) -> None:
    """Have the callbacks keep what is wanted of the run just ended."""
    if r.python:
        call_python(r.finish, run)


@jit
def take_whole(r: RunState, seed: int, parts: np.ndarray, rewards: np.ndarray) -> None:
    """Take the joint action with these numbered parts, as `roll_out` would, and sum its rewards."""
    for player in range(r.players):
        rewards[player] = 0.0
    time = r.time
    while r.count and r.time == time:
        seed_step(r.rng, seed, time, r.part)
        seed_policy(r.policy_rng, seed, time, r.part)
        step(r, if_legal(r, parts[r.part] if r.part < len(parts) else -1))
        for player in range(r.players):
            rewards[player] += r.rewards[player]


@jit(inline=True)
def roll_out(
    r: RunState, seed: int, policy_seed: int, first: np.ndarray, decisions: int, returns: np.ndarray
) -> bool:
    """Finish a run, and put each player's discounted return from here in `returns`.

    The actions are those numbered in `first`, until `decisions` have been taken, and then the
    policy's. A runner with `estimate` stops there, or at the end of a joint action, and adds that.
    Returns whether the run came to its end.
    """
    arguments = r, r.simulator, r.state, (seed, policy_seed), first, decisions, returns
    call(r.play_on, r.real, arguments)
    weight = r.real[0]
    if not (r.count and r.estimate):
        return True
    if r.python:
        call_python(r.estimate, 0)
    else:
        call(r.estimate, r.real, (r.simulator, r.state))
    for player in range(r.players):
        if not math.isfinite(r.real[player]):
            raise SimulatorError("estimate must return a finite number")
        returns[player] += weight * r.real[player]
    return False
