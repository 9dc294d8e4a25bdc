"""A compiled simulator as machine code sees it: one state, and the addresses of its methods.

Code written against a machine is compiled once, and runs every compiled simulator.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.engine.tree import Traits
from mcts_server.errors import SimulatorError, endless, not_finite
from mcts_server.native import Rng, Struct, address_of, call, jit, mix, reseed
from mcts_server.simulators.compiled import Compiled

_METHODS = ("start", "legal", "apply", "mover", "view", "redraw", "midway", "policy")
_STEPS = limits.STEPS


class _Endless(Exception):
    pass


class _NotFinite(Exception):
    pass


class _Owner:
    """Keeps a machine's simulator alive, without making its type part of the machine's."""

    _numba_type_, _address = Struct()._numba_type_, 0

    def __init__(self, simulator: Compiled, data: Struct) -> None:
        self.simulator, self._data = simulator, data


class Worlds(Sequence[Struct]):
    """Many states of one simulator, kept as the rows of an array."""

    def __init__(self, blank: Struct, rows: np.ndarray) -> None:
        self._blank, self.rows = blank, rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        state = self._blank.copy()
        state.words[:] = self.rows[index]
        return state


def build(simulator: Compiled, worlds: Sequence[Struct] = (), using: Sequence[str] = ()) -> Struct:
    """A machine that starts from one of `worlds`, or else with `start`.

    Of `estimate`, `merit` and `encode`, it has those in `using`. A missing method has address 0.
    """
    if not (isinstance(worlds, Worlds) and worlds):
        for world in worlds:
            simulator.check(world)
        rows = np.array([world.words for world in worlds or [simulator.blank]])
    else:
        rows = worlds.rows
    addresses = dict.fromkeys(("estimate", "merit", "encode"), 0)
    for name in (*_METHODS, *using):
        compilation = simulator.compilation(name)
        addresses[name] = address_of(compilation) if compilation else 0
        if not compilation and name in _METHODS[:3]:
            raise SimulatorError(f"{type(simulator).__name__} needs the method {name}")
    addresses["sight"] = addresses.pop("view")  # numba keeps that attribute for arrays
    if addresses["redraw"] and not addresses["sight"]:
        raise SimulatorError(f"{type(simulator).__name__} has redraw, so it needs view too")
    data = simulator._struct
    if hasattr(simulator, "scratch"):
        data = Struct.view(**data.fields() | {"scratch": Struct(**simulator.scratch.fields())})
    traits, state = Traits.of(simulator), simulator.blank.copy()
    return Struct.view(
        **addresses,
        owner=_Owner(simulator, data),
        simulator=data._address,
        state=state._address,
        content=state.words,
        worlds=rows,
        given=len(worlds) > 0,
        players=simulator.players,
        discount=traits.discount,
        horizon=traits.horizon,
        time=0,  # steps in which time has passed
        steps=0,
        idle=0,  # steps since it last did
        pending=False,
        trail=np.empty(_STEPS, np.int32),  # [step] the actions of this run
        actions=np.empty(simulator.max_actions + 16, np.int32),  # as `legal` left them
        rewards=np.zeros(simulator.players + 8),  # as `apply` left them
        number=np.zeros(8, np.int64),
        flag=np.zeros(64, np.bool_),
        chance=Rng(),
        whim=Rng(),
    )


@contextmanager
def explained(machine: Struct) -> Iterator[None]:
    """Turn the faults that machine code finds into errors that name their cause."""
    try:
        yield
    except _Endless:
        raise endless() from None
    except _NotFinite:
        rewards = machine.rewards[: machine.players].tolist()
        action = machine.owner.simulator.labels[machine.number[0]]
        raise not_finite(action, rewards if len(rewards) > 1 else rewards[0]) from None


@jit(inline=True)
def start(m: Any, rng: Any) -> None:
    """Begin a run in a world drawn with `rng`."""
    start_in(m, rng.randrange(len(m.worlds)) if len(m.worlds) > 1 else 0, rng)


@jit(inline=True)
def start_in(m: Any, index: int, rng: Any) -> None:
    """Begin a run in one of the machine's worlds."""
    world = m.worlds[index]
    words = m.content
    for i in range(len(words)):
        words[i] = world[i]
    address = m.redraw if m.given else m.start
    if address:
        call(address, m.number, (m.simulator, m.state, rng))
    m.time = m.steps = m.idle = 0
    m.pending = False


@jit(inline=True)
def legal(m: Any) -> int:
    """Put the legal actions in `m.actions`, and return how many there are."""
    call(m.legal, m.number, (m.simulator, m.state, m.actions))
    return m.number[0]


@jit
def allows(m: Any, count: int, action: int) -> bool:
    """Whether `action` is among the `count` that `legal` has just given."""
    found = False
    for i in range(count):
        found |= m.actions[i] == action
    return found


@jit(inline=True)
def apply(m: Any, action: int, rng: Any) -> None:
    """Take a step, leaving each player's reward in `m.rewards`."""
    call(m.apply, m.rewards, (m.simulator, m.state, np.int64(action), rng))
    for player in range(m.players):
        if not math.isfinite(m.rewards[player]):
            m.number[0] = action
            raise _NotFinite
    if m.steps < _STEPS:
        m.trail[m.steps] = action
    m.steps += 1
    if m.midway:
        call(m.midway, m.flag, (m.simulator, m.state))
        m.pending = m.flag[0]
    if m.pending:
        m.idle += 1
    else:
        m.time += 1
        m.idle = 0
    if m.idle > _STEPS or (m.time > _STEPS and not m.horizon):
        raise _Endless


@jit(inline=True)
def mover(m: Any) -> int:
    """The player to move."""
    if not m.mover:
        return 0
    call(m.mover, m.number, (m.simulator, m.state))
    if not 0 <= m.number[0] < m.players:
        raise SimulatorError("mover must return a number from 0 to players - 1")
    return m.number[0]


@jit(inline=True)
def sight(m: Any, player: int) -> int:
    """A number for what a player sees: the whole state, unless the simulator has `view`."""
    if m.sight:
        call(m.sight, m.number, (m.simulator, m.state, player))
        return m.number[0]
    digest = 0
    for word in m.content:
        digest = (digest ^ word) * 0x2545F4914F6CDD1D
        digest ^= (digest >> 32) & 0xFFFFFFFF
    return digest


@jit(inline=True)
def policy(m: Any, count: int, rng: Any) -> int:
    """The rollout policy's choice among the `count` actions that `legal` has just given."""
    if not m.policy:
        return m.actions[rng.randrange(count)]
    call(m.policy, m.number, (m.simulator, m.state, rng))
    return m.number[0]


@jit(inline=True)
def over(m: Any) -> bool:
    """Whether the run has reached its horizon."""
    return m.time == m.horizon > 0


@jit(inline=True)
def set_luck(rng: Any, seed: int, time: int, part: int) -> None:
    """Set the random numbers of one step of a run. Time -1 draws the world."""
    reseed(rng, mix(seed, time + (part << 32)))


@jit
def play_out(m: Any, count: int, seed: int, first: np.ndarray, returns: np.ndarray) -> bool:
    """Finish a run from a state with `count` legal actions: those of `first`, then the policy's.

    The luck of a step depends on `seed` and the time alone, so runs that differ in a choice stay
    comparable after it. The policy draws from `m.whim`. A machine with `estimate` stops at the end
    of any joint action and adds that instead. Returns whether the run came to its end.
    """
    for player in range(m.players):
        returns[player] = 0.0
    weight, taken = 1.0, 0
    while count and not over(m) and (m.pending or not m.estimate):
        if taken < len(first) and allows(m, count, first[taken]):
            action = first[taken]
        else:
            action = policy(m, count, m.whim)
        taken += 1
        set_luck(m.chance, seed, m.time, m.idle)
        apply(m, action, m.chance)
        for player in range(m.players):
            returns[player] += weight * m.rewards[player]
        if not m.pending:
            weight *= m.discount
        count = legal(m)
    if not (count and m.estimate):
        return True
    call(m.estimate, m.rewards, (m.simulator, m.state))
    for player in range(m.players):
        if not math.isfinite(m.rewards[player]):
            raise SimulatorError("estimate must return a finite number")
        returns[player] += weight * m.rewards[player]
    return False
