"""A simulator as compiled code sees it: a struct `r` with one present state, and steps from it.

Code written against a runner is compiled once and drives every kind of simulator. The kinds differ
only here: a compiled one is called by address, and any other through Python callbacks.

An action is an integer. For a compiled simulator it is the place of its label. Otherwise it is its
place among the legal actions, or NUMBERED plus a number that the callbacks have given it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from types import MethodType
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.errors import SimulatorError, endless, not_finite
from mcts_server.native import (
    Rng,
    Struct,
    address_of,
    call,
    call_python,
    jit,
    reseed,
    signed,
    specialise,
)
from mcts_server.simulators.interrupts import polling
from mcts_server.simulators.traits import Traits

BY_POLICY = -1  # as an action: whatever the policy chooses
NUMBERED = 1 << 30
MISSES = 1000  # worlds in a row with no legal action, before the run counts as over

_STEPS = limits.STEPS
_METHODS = (
    *("start", "legal", "apply", "mover", "observe", "midway", "policy", "estimate", "merit"),
    *("propose", "identify", "save", "restore", "recorded", "finish", "poll"),
)
_ABSENT = dict.fromkeys(_METHODS, 0)


class _Endless(Exception):
    pass


class _NotFinite(Exception):
    pass


class Runner:
    """Owns the struct, and says in the simulator's terms what its integers stand for."""

    long_runs = False  # so it holds the GIL, and asks before each step whether to go on

    def __init__(
        self,
        traits: Traits,
        methods: Mapping[str, Any],
        *,
        lookahead: int | None = None,
        **fields: Any,
    ) -> None:
        """`methods` has the address of each compiled one, or the function behind each callback."""
        self.traits = traits
        self._callbacks = {} if traits.compiled else methods
        horizons = [horizon for horizon in (traits.horizon, lookahead) if horizon]
        self.struct = Struct.view(
            **{**_ABSENT, **methods} | dict.fromkeys(self._callbacks, 1),
            **_COMPILED_ONLY | fields,
            play_on=0,
            python=not traits.compiled,
            players=traits.players,
            discount=traits.discount,
            horizon=min(horizons, default=0),
            # The run under way.
            rng=Rng(),  # for the next step
            policy_rng=Rng(),
            time=0,  # decisions taken
            part=0,  # of the joint action under way
            steps=0,
            count=0,  # of legal actions
            pending=False,
            drew=False,  # the last step drew a random number
            trail=np.empty(_STEPS, np.int32),  # [step] the actions taken
            rewards=np.zeros(traits.players + 8),  # [player] of the last step; padded for threads
            hashes=np.zeros(traits.players + 8, np.int64),  # see `identify`
            number=np.zeros(8, np.int64),  # what a compiled method returned
            real=np.zeros(traits.players + 8),
            flag=np.zeros(64, np.bool_),
            # All runs so far.
            total_steps=0,
            random=False,  # a step or a policy has drawn a random number
        )
        self.struct.play_on = self._loop()

    def _loop(self) -> int:
        """The address of the loop of a rollout."""
        return loop_address(_play_on, self.struct, 0, 0)

    def execute(self, function: Any, *structs: Struct) -> Callable[[], int]:
        """A call of the `jit(nogil=False)` function `(r, *structs) -> int`, to make any time.

        It holds the GIL only if the simulator needs it.
        """
        compilation = specialise(function, self.struct, *structs)
        addresses = tuple([struct._address for struct in (self.struct, *structs)])

        def run() -> int:
            # Bound only meanwhile, or a cycle would keep the runner's states after its last use.
            bound: dict[str, Any] = {n: MethodType(f, self) for n, f in self._callbacks.items()}
            self.struct.poll = 0
            if self.long_runs and (poll := polling.get()):
                bound["poll"] = poll
            for name, callback in bound.items():
                setattr(self.struct, name, id(callback))
            try:
                if bound:
                    return compilation.entry_point(self.struct, *structs)
                return _release(len(addresses))(address_of(compilation), addresses)
            except _Endless:
                raise endless() from None
            except _NotFinite:
                rewards = self.struct.rewards[: self.traits.players].tolist()
                action = self.taken()[-1]
                raise not_finite(action, rewards if len(rewards) > 1 else rewards[0]) from None

        return run

    def guarded(self) -> AbstractContextManager[None]:
        """A context that refuses a simulator which draws from a global generator in it."""
        return nullcontext()

    def repeats(self, steps: int) -> bool:
        """Whether each of so many trial steps ends the same with the same random numbers."""
        return True

    def check_states(self) -> None:
        """Refuse a simulator that has changed a state which was kept."""

    def observer(self) -> Callable[[], Any] | None:
        """What gives the mover's present observation, if it can hold real numbers."""
        return None

    def taken(self) -> Sequence[Any]:
        """The actions of the run under way, or its last ones."""
        raise NotImplementedError

    def label(self, node: int, action: int) -> Any:
        """The simulator's own action, for one that was legal when `save(r, node)` was called."""
        raise NotImplementedError

    def best_run(self, trail: np.ndarray) -> tuple[Any, ...]:
        """The actions of the run that `finish` was last called on, whose trail this was."""
        raise NotImplementedError


_COMPILED_ONLY = {
    "simulator": 0,  # its address
    "state": 0,
    "content": np.empty(0, np.int64),  # the state's content
    "worlds": np.empty((0, 0), np.int64),  # [world, word] to start from
    "world_count": 0,
    "actions": np.empty(0, np.int32),  # those that are legal
    "policies": np.empty(0, np.int64),  # [player] addresses, if they differ between players
}


_LOOPS: dict[tuple[Any, ...], int] = {}


def loop_address(loop: Any, r: Struct, simulator: Any, state: Any) -> int:
    """Where a rollout's loop lives, as compiled for a simulator and state, or their addresses."""
    key = loop, type(simulator), type(state)
    if key not in _LOOPS:
        others = (0, 0), r.trail, 0, r.real
        _LOOPS[key] = address_of(specialise(loop, r, simulator, state, *others))
    return _LOOPS[key]


@jit
def _without_gil(address: int, structs: Any) -> int:
    result = np.empty(1, np.int64)
    call(address, result, structs)
    return result[0]


@cache
def _release(arguments: int) -> Any:
    return specialise(_without_gil, 0, (0,) * arguments).entry_point


@jit(inline=True)
def seed_step(rng: Any, seed: int, time: int, part: int) -> None:
    """Set the random numbers of one step of a run. Time -1 draws its world.

    They depend on nothing that was chosen, so runs that differ in a choice stay comparable after
    it: these are common random numbers.
    """
    reseed(rng, seed * 0x2545F4914F6CDD1D + time * 0x5851F42D4C957F2D + part * 0x14057B7EF767814F)


@jit(inline=True)
def seed_policy(rng: Any, seed: int, time: int, part: int) -> None:
    """Set the random numbers that a policy draws for that step."""
    seed_step(rng, seed, time, -1 - part)


def step_rng(seed: int, time: int, part: int = 0) -> Rng:
    """A generator as `seed_step` sets it."""
    rng = Rng()
    _seeder()(rng, signed(int(seed)), time, part)
    return rng


def policy_rng(seed: int, time: int, part: int = 0) -> Rng:
    """A generator as `seed_policy` sets it."""
    return step_rng(seed, time, -1 - part)


@cache
def _seeder() -> Any:
    return specialise(seed_step, Rng, 0, 0, 0).entry_point


@jit(inline=True)
def _list_actions(r: Any) -> None:
    call(r.legal, r.number, (r.simulator, r.state, r.actions))
    r.count = r.number[0]


@jit
def start(r: Any, world: int) -> None:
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
    r.random |= r.drew


@jit(inline=True)
def is_over(r: Any) -> bool:
    """Whether the run has ended, or reached its horizon."""
    return r.count == 0 or r.time == r.horizon > 0


@jit(inline=True)
def legal_action(r: Any, index: int) -> int:
    """One of the `r.count` legal actions."""
    return index if r.python else r.actions[index]


@jit(inline=True)
def mover(r: Any) -> int:
    """The player to move in a compiled simulator."""
    if not r.mover:
        return 0
    call(r.mover, r.number, (r.simulator, r.state))
    if not 0 <= r.number[0] < r.players:
        raise SimulatorError("mover must return a number from 0 to players - 1")
    return r.number[0]


def uniform_index(rng: Any, count: int) -> int:
    """A random index below `count`. In integers, since the count is the last thing to be known."""
    return int(rng.random() * 2.0**32) * count >> 32


_uniform_index = jit(inline=True)(uniform_index)


@jit(inline=True)
def _compiled_choice(r: Any) -> int:
    address = r.policies[mover(r)] if len(r.policies) else r.policy
    if not address:
        return r.actions[_uniform_index(r.policy_rng, r.count)]
    call(address, r.number, (r.simulator, r.state, r.policy_rng))
    return r.number[0]


@jit
def default_action(r: Any) -> int:
    """What the policy would choose, with the random numbers of `r.policy_rng`."""
    return call_python(r.policy, 0) if r.python else _compiled_choice(r)


@jit
def sample_action(r: Any) -> int:
    """One more candidate action, drawn with `r.policy_rng`."""
    if r.python:
        return call_python(r.propose, 0)
    call(r.propose, r.number, (r.simulator, r.state, r.policy_rng))
    return r.number[0]


@jit
def prior(r: Any, action: int) -> float:
    """The simulator's prior for a legal action."""
    if r.python:
        call_python(r.merit, action)
    else:
        call(r.merit, r.real, (r.simulator, r.state, action))
    return r.real[0]


@jit
def if_legal(r: Any, number: int) -> int:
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
def _apply(r: Any, simulator: Any, state: Any, action: int) -> None:
    """Take a step of a compiled simulator, and list the actions after it."""
    call(r.apply, r.rewards, (simulator, state, action, r.rng))
    _list_actions(r)


def _stepping(apply: Any, players: int) -> tuple[Any, Any]:
    """The functions that take a step and finish a run, made around one like `_apply`."""

    @jit(inline=True)
    def step(r: Any, simulator: Any, state: Any, action: int) -> None:
        if not players and r.python:
            if action == BY_POLICY and not r.policy:
                action = _uniform_index(r.policy_rng, r.count)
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
                raise _NotFinite
        r.part = r.part + 1 if r.pending else 0
        r.time += not r.pending
        if r.steps > _STEPS and (r.part > _STEPS or (r.time > _STEPS and not r.horizon)):
            raise _Endless

    @jit(allocates=bool(players))
    def play_on(
        r: Any, simulator: Any, state: Any, seeds: Any, first: Any, decisions: int, returns: Any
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


_step, _play_on = _stepping(_apply, 0)


@cache
def inlined_loop(own_apply: Any, legal: Any, players: int) -> Any:
    """The loop of a rollout with a compiled simulator's own methods in it."""
    own_apply, legal = (jit(inline=True)(method.py_func) for method in (own_apply, legal))

    @jit(inline=True)
    def apply(r: Any, simulator: Any, state: Any, action: int) -> None:
        reward = own_apply(simulator, state, action, r.rng)
        for player in range(players):
            r.rewards[player] = reward[player] if players > 1 else reward
        r.count = legal(simulator, state, r.actions)

    return _stepping(apply, players)[1]


@jit
def step(r: Any, action: int) -> None:
    """Take a step with the random numbers of `r.rng`, leaving the rewards in `r.rewards`."""
    before = r.rng.counter
    _step(r, r.simulator, r.state, action)
    r.drew = r.rng.counter != before
    r.random |= r.drew
    r.total_steps += 1


@jit(inline=True)
def repeat(r: Any, action: int, last: bool) -> None:
    """Take a step that is known to be certain, listing the legal actions only after the `last`."""
    if r.python or last:
        step(r, action)
    else:
        call(r.apply, r.rewards, (r.simulator, r.state, np.int64(action), r.rng))
        r.trail[r.steps] = action
        r.steps += 1
        r.total_steps += 1


@jit(inline=True)
def observation_hash(r: Any, player: int) -> int:
    """A number for what a player of a compiled simulator sees: all, unless it has `view`."""
    if r.observe:
        call(r.observe, r.number, (r.simulator, r.state, player))
        return r.number[0]
    digest = 0
    for word in r.content:
        digest = (digest ^ word) * 0x2545F4914F6CDD1D
        digest ^= (digest >> 32) & 0xFFFFFFFF
    return digest


NOBODY, MOVER, EVERYBODY = range(3)


@jit(inline=True)
def identify(r: Any, observers: int) -> int:
    """Return the player to move, and hash the state for the tree.

    `r.hashes[0]` stands for the legal actions, and `r.hashes[1 + player]` for what a player sees,
    if it is among the `observers`: NOBODY, the MOVER or EVERYBODY.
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
    return player


@jit(inline=True)
def save(r: Any, node: int, whole: bool) -> None:
    """Note the legal actions under a node's index and, with `whole`, the state for `restore`."""
    if r.python:
        call_python(r.save, node if whole else -node)


@jit(inline=True)
def restore(r: Any, node: int) -> bool:
    """Go back to the state saved for a node, if there is one. The caller sets the counters."""
    count = call_python(r.restore, node) if r.restore else 0
    r.count = count or r.count
    return count > 0


@jit(inline=True)
def finish(r: Any, run: int) -> None:
    """Have the callbacks keep what is wanted of the run just ended."""
    if r.python:
        call_python(r.finish, run)


@jit
def take_whole(r: Any, seed: int, parts: np.ndarray, rewards: np.ndarray) -> None:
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
    r: Any, seed: int, policy_seed: int, first: np.ndarray, decisions: int, returns: np.ndarray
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
