"""The checks of a plain or compiled simulator."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

import numpy as np

from mcts_server.checks.ranges import check_ranges
from mcts_server.checks.replays import check_restartable
from mcts_server.checks.results import CheckResult, Fault, require, short
from mcts_server.engine.search import search
from mcts_server.errors import InputError, SimulatorError
from mcts_server.lending.replay import Replay, any_environment, restartable
from mcts_server.simulators import contract_checks
from mcts_server.simulators.content import content
from mcts_server.simulators.environment import environment
from mcts_server.simulators.global_generators import Snapshot
from mcts_server.simulators.interface import Environment

_STEPS = 1000  # in all the runs together
_DEPTH = 250
_SEEDED = "Draw every random number from the rng argument, and keep what changes in the state."


class _Step(NamedTuple):
    """One step that was taken, with what is needed to take it again."""

    state: Any
    action: Any
    seed: int
    outcome: bytes


def check_simulator(simulator: Any, *, runs: int = 20, seed: int = 0) -> CheckResult:
    """Play random runs of any kind of simulator, and test all that a search relies on."""
    if runs < 1:
        raise InputError(f"runs must be at least 1, not {runs}")
    lent = restartable(simulator)
    if lent is None:
        report = _check_local(simulator, runs, seed)
    else:
        replay = Replay(lent, seed) if lent is simulator else simulator
        report = check_restartable(replay, runs, seed)
    stated = lent or simulator
    if report.ok and any(hasattr(stated, name) for name in ("return_range", "measure_ranges")):
        check_ranges(any_environment(simulator), runs, seed, report)
    return report


def _check_local(simulator: Any, runs: int, seed: int) -> CheckResult:
    report = CheckResult("simulator")
    with report.checking("runs keep to the contract"):
        env = environment(simulator)
        report.kind = "compiled simulator" if env.traits.compiled else "simulator"
        env.seed_globals()
        constants, generators = _arrays(env), Snapshot()
        steps = list(_play(env, runs, Random(seed)))
    if not report.ok:
        return report
    with report.checking("the same seed gives the same run"):
        require(
            not generators.moved,
            "it uses random or numpy.random where they cannot be seeded",
            _SEEDED,
        )
        _repeat(env, steps, runs)
    for member, check in _OPTIONAL.items():
        if callable(env.optional(member)):
            with report.checking(f"{member} keeps to the contract"):
                for step in steps:
                    _leaving(env, member, check, step.state, step.seed)
    if env.traits.compiled:
        with report.checking("only scratch is written to"):
            for name, now in _arrays(env).items():
                fix = "Threads share self. Keep what changes in the state, or in self.scratch."
                require(now == constants[name], f"a method changed self.{name}", fix)
    if report.ok:
        with report.checking("a search repeats"):
            first, second = (search(env, iterations=50, seed=seed).options for _ in "12")
            require(first == second, "two searches with one seed gave different results", _SEEDED)
    return report


def _arrays(env: Environment) -> dict[str, bytes]:
    members = vars(env.simulator) if env.traits.compiled else {}
    return {name: v.tobytes() for name, v in members.items() if isinstance(v, np.ndarray)}


def _content(env: Environment, state: Any) -> bytes:
    """All of a state that can be compared: itself, or failing that what is seen of it."""
    with suppress(SimulatorError):
        return content(state)
    return content(env.observe(state, 0))


def _leaving(env: Environment, member: str, call: Callable[..., Any], state: Any, seed: int) -> Any:
    """The result of a call, which must leave the state as it was."""
    before = _content(env, state)
    result = call(env, state, Random(seed))
    if _content(env, state) != before:
        fix = "Return a new state. Copy each list, dict or array in it before changing that part."
        raise Fault(f"{member} changed the state that it was given", fix)
    return result


def _play(env: Environment, runs: int, rng: Random) -> Iterator[_Step]:
    taken = 0
    for _ in range(runs):
        state, time = env.initial_state(Random(rng.getrandbits(32))), 0
        for _ in range(_DEPTH):
            if env.traits.compiled:
                _check_legal(env.simulator, state)
            actions = _leaving(env, "actions", _actions, state, 0)
            if not actions or time == env.traits.horizon > 0:
                break
            action, seed = rng.choice(actions), rng.getrandbits(32)
            after, outcome = _step(env, state, action, seed)
            yield _Step(state, action, seed, outcome)
            state, taken, time = after, taken + 1, time + (not env.pending(after))
        if taken >= _STEPS:
            break
    require(taken, "every run is over at its start", "Give the first state some actions.")


def _check_legal(simulator: Any, state: Any) -> None:
    """Compiled code checks no bounds, so `legal` is first tried with room to spare."""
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


def _actions(env: Environment, state: Any, _rng: Random) -> list[Any]:
    listed = list(contract_checks.as_sequence(env.actions(state)))
    _require_hashable(tuple(listed), "an action")
    if len(set(listed)) < len(listed):
        raise Fault(f"an action is listed twice in {short(listed)}", "List each action once.")
    if listed != list(env.actions(state)):
        fix = "Keep one order, and use actions that compare by value, such as tuples or text."
        raise Fault("two calls of actions on one state gave different lists", fix)
    return listed


def _require_hashable(value: Any, what: str) -> None:
    try:
        hash(value)
    except TypeError as error:
        fix = "Use tuples, text, numbers or frozen dataclasses."
        raise Fault(f"{what} cannot be hashed ({error})", fix) from None


def _rewards(env: Environment, given: Any, source: str) -> tuple[float, ...]:
    try:
        return env.rewards(given, source)
    except SimulatorError:
        fix = "Return one finite number or, with player(), a list of one for each player."
        raise Fault(f"{source} gave {short(given)}", fix) from None


def _step(env: Environment, state: Any, action: Any, seed: int) -> tuple[Any, bytes]:
    step = env.simulator.step
    result = _leaving(env, "step", lambda _, at, rng: step(at, action, rng), state, seed)
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise Fault(f"step returned {short(result)}", "Return a pair: (next_state, reward).")
    rewards = _rewards(env, result[1], f"the reward of action {short(action)}")
    if env.player(state) not in range(len(rewards)):
        cause = f"player gave {env.player(state)!r}, but step rewards {len(rewards)} players"
        raise Fault(cause, "Number the players from 0, and return one reward for each.")
    return result[0], _content(env, result[0]) + repr(rewards).encode()


def _repeat(env: Environment, steps: list[_Step], runs: int) -> None:
    for seed in range(runs):
        first, second = (_content(env, env.initial_state(Random(seed))) for _ in "12")
        require(first == second, "initial_state gave two states for one seed", _SEEDED)
    for state, action, seed, outcome in reversed(steps):
        require(
            _step(env, state, action, seed)[1] == outcome,
            f"step gave two outcomes for action {short(action)}, from one state and seed",
            _SEEDED,
        )


def _observe(env: Environment, state: Any, _rng: Random) -> None:
    first, second = (env.observe(state, env.player(state)) for _ in "12")
    _require_hashable(first, "an observation")
    fix = "Draw any noise in step, and keep the noisy reading in the state."
    require(content(first) == content(second), "observe gave two answers for one state", fix)


def _resample(env: Environment, state: Any, rng: Random) -> None:
    seen = env.observe(state, player := env.player(state))
    require(
        content(env.observe(env.draw([seen], rng), player)) == content(seen),
        "a resampled world does not give the observation that it was drawn from",
        "Keep all that is known, and draw all the rest without reading its old values.",
    )


def _default_action(env: Environment, state: Any, rng: Random) -> None:
    seed = rng.getrandbits(32)
    first, second = (env.simulator.default_action(state, Random(seed)) for _ in "12")
    if not env.allows(state, first):
        cause = f"it gave {short(first)}, but the legal actions are {short(env.actions(state))}"
        raise Fault(cause, "Return one of actions(state).")
    require(first == second, "it gave two actions for one state and seed", _SEEDED)


def _sample_action(env: Environment, state: Any, rng: Random) -> None:
    seed = rng.getrandbits(32)
    first, second = (env.simulator.sample_action(state, Random(seed)) for _ in "12")
    _require_hashable(first, "an action")
    require(first == second, "it gave two actions for one state and seed", _SEEDED)
    _step(env, state, first, seed)


def _likelihood(env: Environment, state: Any, _rng: Random) -> None:
    likelihood = env.simulator.likelihood(state, env.observe(state, env.player(state)))
    cause = f"it gave {short(likelihood)} for the state's own observation"
    require(0 < likelihood < math.inf, cause, "Return a probability or a density.")


def _value(env: Environment, state: Any, _rng: Random) -> None:
    _rewards(env, env.simulator.value(state), "value")


def _prior(env: Environment, state: Any, rng: Random) -> None:
    prior = env.simulator.prior(state, rng.choice(env.actions(state)))
    require(not math.isnan(prior), "prior gave NaN", "Return a number.")


def _features(env: Environment, state: Any, _rng: Random) -> None:
    finite = all(map(math.isfinite, env.simulator.features(state)))
    require(finite, "a feature is NaN or infinite", "Return finite numbers.")


_OPTIONAL = {
    "observe": _observe,
    "resample": _resample,
    "likelihood": _likelihood,
    "default_action": _default_action,
    "sample_action": _sample_action,
    "value": _value,
    "prior": _prior,
    "features": _features,
}
