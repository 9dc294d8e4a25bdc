"""One search, from options to decision."""

import dataclasses
import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any

from mcts_server import limits
from mcts_server.engine.compiled_driver import CompiledDriver
from mcts_server.engine.decision import Decision, Option
from mcts_server.engine.driver import Driver, draw_world
from mcts_server.engine.nodes import Node
from mcts_server.engine.plain import contract, require_methods
from mcts_server.engine.plain_driver import PlainDriver
from mcts_server.errors import InputError, endless, unknown
from mcts_server.native import Rng
from mcts_server.options import Options, Progress, Watch
from mcts_server.simulators.compiled import Compiled
from mcts_server.simulators.lent.contract import Replay


def search(
    simulator: Any, *, state: Any = None, watch: Watch | None = None, **options: Any
) -> Decision:
    """Decide what to do in `state`, or at the start of a simulator, or at a `Replay`.

    The options are the fields of `Options`. With no budget, a search runs 10,000 iterations.
    """
    settings = read_options(options)
    if isinstance(simulator, Replay):
        from mcts_server.engine.replay import search_replay

        if state is not None:
            raise InputError("a Replay is reached by its seed and history, so it takes no state")
        return search_replay(simulator, settings, watch)
    require_methods(simulator)
    return search_worlds(simulator, as_worlds(simulator, state), settings, watch)


def read_options(options: dict[str, Any]) -> Options:
    """Keyword arguments as seeded options."""
    for name in options.keys() - Options.__annotations__.keys():
        raise unknown("option", name, Options.__annotations__)
    return Options(**options).seeded()


def as_worlds(simulator: Any, state: Any) -> list[Any]:
    """What to start from, given a state or None. One that can be resampled loses its secrets."""
    if state is None:
        return []
    if isinstance(simulator, Compiled) or not hasattr(simulator, "resample"):
        return [state]
    return [
        simulator.observe(state, simulator.player(state) if hasattr(simulator, "player") else 0)
    ]


def search_worlds(
    simulator: Any, worlds: Sequence[Any], options: Options, watch: Watch | None
) -> Decision:
    """Search from one of `worlds` in each iteration, or from the simulator's start if none."""
    if (options.prune or options.bias) and not hasattr(simulator, "prior"):
        raise InputError("prune and bias need a simulator with prior(state, action)")
    kind = CompiledDriver if isinstance(simulator, Compiled) else PlainDriver
    threads = range(min(options.threads, options.most_iterations))
    with nullcontext() if kind is CompiledDriver else contract():
        decision = decide([kind(simulator, worlds, options, t) for t in threads], options, watch)
    return _joined(decision, simulator, worlds) if hasattr(simulator, "pending") else decision


def decide(drivers: Sequence[Driver], options: Options, watch: Watch | None) -> Decision:
    """Spend the budget on one tree a thread, and put their evidence together."""
    assert options.seed is not None
    started = time.perf_counter()
    with ThreadPoolExecutor(len(drivers)) as pool:
        done = _spend(drivers, options, watch, pool)
    root = Node.root(drivers)
    bests = [best for driver in drivers if (best := driver.best())]
    return Decision(
        action=root.options[0].action,
        options=root.options,
        iterations=done,
        seed=options.seed,
        futures=drivers[0].futures,
        steps=sum(driver.steps for driver in drivers),
        nodes=_nodes(drivers),
        seconds=time.perf_counter() - started,
        best=max(bests, key=lambda best: best[0], default=None),
        tree=root,
    )


def _nodes(drivers: Sequence[Driver]) -> int:
    return sum(driver.tree.node_count + driver.tree.edge_count - 2 for driver in drivers)


def _spend(
    drivers: Sequence[Driver], options: Options, watch: Watch | None, pool: ThreadPoolExecutor
) -> int:
    """Advance the drivers in step, so that a count of iterations says what each of them did."""
    started = last = time.perf_counter()
    threads, budget, stride = len(drivers), options.most_iterations, drivers[0].stride
    asked, size = 0, stride
    while True:
        walks = min(size * threads, budget - asked)
        shares = [walks // threads + (t < walks % threads) for t in range(threads)]
        others = [pool.submit(drivers[t].advance, shares[t]) for t in range(1, threads)]
        drivers[0].advance(shares[0])
        for other in others:
            other.result()
        asked += walks
        done = sum(int(driver.tree.edges[0]["visits"]) for driver in drivers)
        now = time.perf_counter()
        fraction = max(
            done / budget,
            (now - started) / options.seconds if options.seconds else 0.0,
            _nodes(drivers) / options.max_nodes if options.max_nodes else 0.0,
        )
        full = all(driver.tree.edges[0]["visits"] < asked // threads for driver in drivers)
        finished = full or asked == budget or fraction >= 1
        stopped = watch and watch(Progress(done, 1.0 if finished else fraction, now - started))
        if finished or stopped:
            return done
        span = min(drivers[0].slice_seconds, started + (options.seconds or math.inf) - now)
        size = int(size * min(8.0, span / max(now - last, 1e-9)))
        size, last = max(stride, size - size % stride), now


def _joined(decision: Decision, simulator: Any, worlds: Sequence[Any]) -> Decision:
    """Choose every part of a joint action: from the tree, and below it by the default policy."""
    assert decision.tree is not None
    rng, node = Rng(decision.seed), decision.tree
    default = getattr(simulator, "default_action", None)
    state = draw_world(simulator, worlds, rng)
    while decision.action not in simulator.actions(state):
        state = draw_world(simulator, worlds, rng)
    chosen: list[Any] = []
    parts = []
    while (legal := simulator.actions(state)) and (not chosen or simulator.pending(state)):
        if len(chosen) > limits.STEPS:
            raise endless()
        allowed = set(legal) if node.options else ()
        options = [option for option in node.options if option.action in allowed]
        if not options or (default and chosen and not _examined(options)):
            action = default(state, rng) if default else rng.choice(legal)
            first = [o for o in options if o.action == action] or [Option(action, 0, None, None)]
            options = first + [option for option in options if option.action != action]
        parts.append(tuple(options))
        chosen.append(options[0].action)
        node = node.after(chosen[-1], pending=True)
        state, _ = simulator.step(state, chosen[-1], rng)
    whole = [tuple(chosen), *(_line(decision.tree, o.action) for o in decision.options[1:])]
    return dataclasses.replace(
        decision,
        action=whole[0],
        options=tuple(
            Option(a, o.visits, o.mean, o.stderr)
            for a, o in zip(whole, decision.options, strict=True)
        ),
        parts=tuple(parts),
    )


def _examined(options: Sequence[Option]) -> bool:
    """Whether a part's best option rests on more than one run, and so may overrule the default."""
    return options[0].visits > 1


def _line(node: Node, action: Any) -> tuple[Any, ...]:
    """The best joint action that begins with `action`, as far as the tree goes."""
    line = [action]
    while (node := node.after(line[-1], pending=True)).options:
        line.append(node.options[0].action)
    return tuple(line)
