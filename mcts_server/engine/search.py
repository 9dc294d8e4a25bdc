"""One search, from options to decision."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import ne
from random import Random
from typing import Any

from mcts_server.engine.budget import spend
from mcts_server.engine.decision import Decision, Option
from mcts_server.engine.joint import JointSearch, is_wide
from mcts_server.engine.nodes import Node
from mcts_server.engine.trees import TreeSearch
from mcts_server.errors import InputError
from mcts_server.native import Rng
from mcts_server.native.listeners import clock
from mcts_server.options import Options, Watch, read_options
from mcts_server.simulators.deadline import time_limit
from mcts_server.simulators.environment import environment
from mcts_server.simulators.interface import Environment
from mcts_server.simulators.stepping import MISSES


def search(
    simulator: Any, *, state: Any = None, watch: Watch | None = None, **options: Any
) -> Decision:
    """Decide what to do in `state`, or at the start of a simulator, or at a `Replay`.

    The options are the fields of `Options`. With no budget, a search runs 10,000 iterations.
    """
    started, settings = clock(), read_options(options)
    with time_limit(settings.seconds):
        world = environment(simulator, state)
        if world is not simulator and world.traits.lent and state is not None:
            raise InputError("a Replay is reached by its seed and history, so it takes no state")
        worlds = world.worlds(world.given_state if state is None else state)
        decision = decide(world, worlds, settings, watch, started)
        if world is not simulator and (steps := world.put_back()):
            return replace(decision, steps=decision.steps + steps)
    return decision


def decide(
    world: Environment,
    worlds: Sequence[Any],
    options: Options,
    watch: Watch | None,
    started: float,
) -> Decision:
    """Search from one of `worlds` in each iteration, or from the simulator's start if none."""
    assert options.seed is not None
    if (options.prune or options.bias) and not world.traits.priors:
        raise InputError("prune and bias need a simulator with priors")
    work = world.repeatably(lambda: _finished_search(world, worlds, options, watch, started))
    if isinstance(work, JointSearch):
        _, listed, parts = work.answer()
        root = Node.of(listed, work.iterations)
    else:
        root = work.root()
        listed, parts = root.options, ()
        if world.traits.joint:
            listed, parts = _whole_options(world, worlds, root, options.seed)
    return Decision(
        action=listed[0].action,
        options=listed,
        iterations=work.iterations,
        seed=options.seed,
        parts=parts,
        futures=work.futures,
        exact=root.exact,
        steps=work.steps,
        nodes=work.nodes,
        seconds=clock() - started,
        best=work.best(),
        tree=root,
    )


def _finished_search(
    world: Environment,
    worlds: Sequence[Any],
    options: Options,
    watch: Watch | None,
    started: float,
) -> JointSearch | TreeSearch:
    assert options.seed is not None
    work: JointSearch | TreeSearch
    if options.algorithm == "auto" and is_wide(world, worlds, options.seed, options.lookahead):
        work = JointSearch(world, worlds, options)
    else:
        work = world.own_search(worlds, options) or TreeSearch(world, worlds, options)
    spend(work, options, watch, started)
    return work


def _whole_options(
    world: Environment, worlds: Sequence[Any], root: Node, seed: int
) -> tuple[tuple[Option, ...], tuple[tuple[Option, ...], ...]]:
    """The root's options as joint actions, and the options for each part of the chosen one.

    A part comes from the tree where that rests on more than one run, and else from the script.
    """
    rng, script, node = Rng(seed), world.policy(), root
    parts: list[tuple[Option, ...]] = []

    def choose(state: Any, rng: Random) -> Any:
        nonlocal node
        options = [option for option in node.options if world.allows(state, option.action)]
        trusted = options and (options[0].exact or options[0].visits > 1)
        if not options or (parts and world.traits.scripted and not trusted):
            action = script(state, rng)
            first = [o for o in options if o.action == action] or [Option(action, 0, None, None)]
            options = first + [option for option in options if option.action != action]
        if not options[0].probability:  # it stands in for the tree's own choice
            options = [replace(o, probability=float(o is options[0])) for o in options]
        parts.append(tuple(options))
        node = node.after(options[0].action, pending=True)
        return options[0].action

    drawn = (world.draw(worlds, rng) for _ in range(100 * MISSES))
    state = next(state for state in drawn if world.allows(state, root.options[0].action))
    chosen = world.complete(state, (), choose, seed).action
    others: list[Option] = []
    for option in root.options:
        if option.probability and root.is_mixture:
            lines = _mixed_lines(root, option)
            others += [o for o in lines if any(map(ne, o.action, chosen))]
        elif option is not root.options[0]:
            rest = root.after(option.action, pending=True).best_line(pending=True)
            others.append(replace(option, action=(option.action, *rest)))
    probability = 1 - math.fsum(other.probability for other in others)
    return (replace(root.options[0], action=chosen, probability=probability), *others), tuple(parts)


def _mixed_lines(node: Node, part: Option) -> Iterator[Option]:
    """Each way in which a mixture may go on with a joint action from this part."""
    below = node.after(part.action, pending=True)
    if not below.options:
        yield replace(part, action=(part.action,))
    for option in below.options:
        for rest in _mixed_lines(below, option) if option.probability else ():
            probability = part.probability * rest.probability
            yield replace(part, action=(part.action, *rest.action), probability=probability)
