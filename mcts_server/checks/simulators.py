"""The checks of a plain or compiled simulator."""

import math
import pickle
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

from mcts_server.checks.replays import check_restartable
from mcts_server.checks.report import Fault, Report, require, short
from mcts_server.errors import InputError, SimulatorError
from mcts_server.simulators.contract import lookahead
from mcts_server.simulators.lent.contract import Replay

_STEPS = 1000  # in all the runs together
_DEPTH = 250
_SEEDED = "Draw every random number from the rng argument, and keep what changes in the state."


class _Step(NamedTuple):
    """One step that was taken, with what is needed to take it again."""

    state: Any
    action: Any
    seed: int
    outcome: bytes


def check_simulator(simulator: Any, *, runs: int = 20, seed: int = 0) -> Report:
    """Play random runs of any kind of simulator, and test all that a search relies on."""
    from mcts_server.simulators.environment import environment
    from mcts_server.simulators.compiled import Compiled

    if runs < 1:
        raise InputError(f"runs must be at least 1, not {runs}")
    simulator = simulator.simulator if isinstance(simulator, Replay) else simulator
    if not hasattr(simulator, "initial_state") and {"reset", "run"} & set(dir(simulator)):
        return check_restartable(simulator, runs, seed)
    compiled = isinstance(simulator, Compiled)
    report = Report("compiled simulator" if compiled else "simulator")
    constants = _arrays(simulator) if compiled else {}
    shared = _global_generators()
    steps: list[_Step] = []
    with report.checking("runs keep to the contract"):
        environment(simulator)
        steps = list(_play(simulator, runs, Random(seed), compiled))
    if not report.ok:
        return report
    with report.checking("the same seed gives the same run"):
        require(shared == _global_generators(), "it uses random or numpy.random", _SEEDED)
        _repeat(simulator, steps, runs)
    for member, check in _OPTIONAL.items():
        if getattr(simulator, member, None):
            with report.checking(f"{member} keeps to the contract"):
                for step in steps:
                    _leaving(simulator, member, check, step.state, step.seed)
    if compiled:
        with report.checking("only scratch is written to"):
            for name, before in constants.items():
                fix = "Threads share self. Keep what changes in the state, or in self.scratch."
                require(_arrays(simulator)[name] == before, f"a method changed self.{name}", fix)
    if report.ok:
        with report.checking("a search repeats"):
            _search_twice(simulator, seed)
    return report


def _global_generators() -> object:
    import numpy as np

    return pickle.dumps((random.getstate(), np.random.get_state()))


def _arrays(simulator: Any) -> dict[str, bytes]:
    import numpy as np

    return {k: v.tobytes() for k, v in vars(simulator).items() if isinstance(v, np.ndarray)}


def _content(simulator: Any, state: Any) -> bytes:
    """All of a state that can be compared: itself, or failing that what is seen of it."""
    from mcts_server.simulators.content import content

    if not hasattr(simulator, "observe"):
        return content(state)
    with suppress(SimulatorError):
        return content(state)
    return content(simulator.observe(state, 0))


def _leaving(simulator: Any, member: str, call: Callable[..., Any], state: Any, seed: int) -> Any:
    """The result of a call, which must leave the state as it was."""
    before = _content(simulator, state)
    result = call(simulator, state, Random(seed))
    if _content(simulator, state) != before:
        fix = "Return a new state. Copy each list, dict or array in it before changing that part."
        raise Fault(f"{member} changed the state that it was given", fix)
    return result


def _play(simulator: Any, runs: int, rng: Random, compiled: bool) -> Iterator[_Step]:
    _, horizon = lookahead(simulator)
    taken = 0
    for _ in range(runs):
        state, time = simulator.initial_state(Random(rng.getrandbits(32))), 0
        for _ in range(_DEPTH):
            if compiled:
                _check_legal(simulator, state)
            if time == (horizon or None) or not (
                actions := _leaving(simulator, "actions", _actions, state, 0)
            ):
                break
            action, seed = rng.choice(actions), rng.getrandbits(32)
            after, outcome = _step(simulator, state, action, seed)
            yield _Step(state, action, seed, outcome)
            state, taken = after, taken + 1
            time += not (hasattr(simulator, "pending") and simulator.pending(state))
        if taken >= _STEPS:
            break
    require(taken, "every run is over at its start", "Give the first state some actions.")


def _check_legal(simulator: Any, state: Any) -> None:
    """Compiled code checks no bounds, so `legal` is first tried with room to spare."""
    import numpy as np

    out = np.full(2 * simulator.max_actions + 4096, -1, np.int32)
    count = simulator.compilation("legal").entry_point(simulator, state, out)
    require(
        0 <= count <= simulator.max_actions and (out[simulator.max_actions :] == -1).all(),
        f"legal returned {count}, or wrote past max_actions, which is {simulator.max_actions}",
        "Return the number of actions written, and make max_actions the most there can be.",
    )
    require(
        all(0 <= number < len(simulator.labels) for number in out[:count].tolist()),
        f"legal gave {short(out[:count].tolist())}, but there are {len(simulator.labels)} labels",
        "Write action numbers from 0 to len(labels) - 1.",
    )


def _actions(simulator: Any, state: Any, _rng: Random) -> list[Any]:
    actions = simulator.actions(state)
    if not hasattr(actions, "__getitem__") or isinstance(actions, Mapping):
        fix = "Return a list or tuple in a fixed order; an empty one when the run is over."
        raise Fault(f"actions returned a {type(actions).__name__}", fix)
    listed = list(actions)
    _require_hashable(tuple(listed), "an action")
    if len(set(listed)) < len(listed):
        raise Fault(f"an action is listed twice in {short(listed)}", "List each action once.")
    if listed != list(simulator.actions(state)):
        fix = "Keep one order, and use actions that compare by value, such as tuples or text."
        raise Fault("two calls of actions on one state gave different lists", fix)
    return listed


def _require_hashable(value: Any, what: str) -> None:
    try:
        hash(value)
    except TypeError as error:
        fix = "Use tuples, text, numbers or frozen dataclasses."
        raise Fault(f"{what} cannot be hashed ({error})", fix) from None


def _require_rewards(simulator: Any, rewards: Any, source: str) -> list[float]:
    several = hasattr(simulator, "player")
    with suppress(TypeError):
        if all(map(math.isfinite, listed := list(rewards) if several else [rewards])):
            return [float(reward) for reward in listed]
    wanted = "one finite number for each player" if several else "one finite number"
    raise Fault(f"{source} gave {short(rewards)}", f"Return {wanted}.")


def _step(simulator: Any, state: Any, action: Any, seed: int) -> tuple[Any, bytes]:
    result = _leaving(simulator, "step", lambda s, at, rng: s.step(at, action, rng), state, seed)
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise Fault(f"step returned {short(result)}", "Return a pair: (next_state, reward).")
    rewards = _require_rewards(simulator, result[1], f"the reward of action {short(action)}")
    if hasattr(simulator, "player") and simulator.player(state) not in range(len(rewards)):
        cause = f"player gave {simulator.player(state)!r}, but step rewards {len(rewards)} players"
        raise Fault(cause, "Number the players from 0, and return one reward for each.")
    return result[0], _content(simulator, result[0]) + repr(rewards).encode()


def _repeat(simulator: Any, steps: list[_Step], runs: int) -> None:
    for seed in range(runs):
        first, second = (_content(simulator, simulator.initial_state(Random(seed))) for _ in "12")
        require(first == second, "initial_state gave two states for one seed", _SEEDED)
    for state, action, seed, outcome in reversed(steps):
        require(
            _step(simulator, state, action, seed)[1] == outcome,
            f"step gave two outcomes for action {short(action)}, from one state and seed",
            _SEEDED,
        )


def _mover(simulator: Any, state: Any) -> int:
    return simulator.player(state) if hasattr(simulator, "player") else 0


def _observe(simulator: Any, state: Any, _rng: Random) -> None:
    from mcts_server.simulators.content import content

    first, second = (simulator.observe(state, _mover(simulator, state)) for _ in "12")
    if not hasattr(first, "words"):  # a compiled simulator may observe a struct
        _require_hashable(first, "an observation")
    fix = "Draw any noise in step, and keep the noisy reading in the state."
    require(content(first) == content(second), "observe gave two answers for one state", fix)


def _resample(simulator: Any, state: Any, rng: Random) -> None:
    from mcts_server.simulators.content import content

    seen = simulator.observe(state, player := _mover(simulator, state))
    require(
        content(simulator.observe(simulator.resample(seen, rng), player)) == content(seen),
        "a resampled world does not give the observation that it was drawn from",
        "Keep all that is known, and draw all the rest without reading its old values.",
    )


def _default_action(simulator: Any, state: Any, rng: Random) -> None:
    seed = rng.getrandbits(32)
    first, second = (simulator.default_action(state, Random(seed)) for _ in "12")
    if first not in (actions := list(simulator.actions(state))):
        cause = f"it gave {short(first)}, but the legal actions are {short(actions)}"
        raise Fault(cause, "Return one of actions(state).")
    require(first == second, "it gave two actions for one state and seed", _SEEDED)


def _value(simulator: Any, state: Any, _rng: Random) -> None:
    _require_rewards(simulator, simulator.value(state), "value")


def _prior(simulator: Any, state: Any, rng: Random) -> None:
    prior = simulator.prior(state, rng.choice(simulator.actions(state)))
    require(not math.isnan(prior), "prior gave NaN", "Return a number.")


def _features(simulator: Any, state: Any, _rng: Random) -> None:
    finite = all(map(math.isfinite, simulator.features(state)))
    require(finite, "a feature is NaN or infinite", "Return finite numbers.")


_OPTIONAL = {
    "observe": _observe,
    "resample": _resample,
    "default_action": _default_action,
    "value": _value,
    "prior": _prior,
    "features": _features,
}


def _search_twice(simulator: Any, seed: int) -> None:
    from mcts_server.engine.search import search

    first, second = (search(simulator, iterations=50, seed=seed).options for _ in "12")
    require(first == second, "two searches with one seed gave different results", _SEEDED)
