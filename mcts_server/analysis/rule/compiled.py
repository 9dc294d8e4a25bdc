"""A rule as a compiled simulator's policy. It is data, so a new rule compiles nothing."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from mcts_server.analysis.rule.features import own_names
from mcts_server.analysis.rule.tree import Leaf, Rule, Split, to_text, walk
from mcts_server.native import Rng, StructArray, StructRow, TypedStruct, address_of, call, jit
from mcts_server.simulators.interface import DEFAULT, Environment
from mcts_server.simulators.seeding import draw_index


class _Node(StructRow):
    """A split's `yes` is the next row."""

    feature: int = -1  # or -1 in a leaf
    above: float = math.inf
    no: int = 0  # that branch's row
    choice: int = 0  # of a leaf; 0 is the script


class _Table(TypedStruct, view=True):
    """A rule, and the addresses of the simulator's methods: 0 for one that it lacks."""

    nodes: StructArray[_Node]
    choices: np.ndarray  # [action] the choice that stands for it, or -1
    feature_count: int
    max_actions: int
    encode: int = 0
    legal: int = 0
    mover: int = 0
    script: int = 0
    rollout: int = 0  # of the other players


def following(env: Environment, rule: Rule) -> Any:
    """A copy of the simulator, whose `policy` is the rule."""
    sim, names, walked = env.simulator, own_names(env), [node for node, _ in walk(rule.tree)]
    actions = [None, *(node.action for node in walked if isinstance(node, Leaf))]

    def row(at: int, node: Split | Leaf) -> _Node:
        if isinstance(node, Leaf):
            return _Node(choice=actions.index(node.action))
        no = at + 1 + len(list(walk(node.yes)))
        if isinstance(node.value, str) or node.feature not in names:
            return _Node(feature=0, no=no)
        return _Node(feature=names.index(node.feature), above=node.value, no=no)

    choices = np.full(len(sim.labels), -1)
    for number in range(len(choices)):
        with suppress(LookupError):  # a battle leaves some numbers unused
            if (text := to_text(rule.bare(sim.labels[number]))) in actions:
                choices[number] = actions.index(text)
    table = _Table(
        nodes=_Node.array([row(at, node) for at, node in enumerate(walked)]),
        choices=choices,
        feature_count=len(names),
        max_actions=sim.max_actions,
    )
    follower = sim.using(rule_table=table, policy=_follow)
    for name in "encode", "legal", "mover":
        setattr(table, name, _address(follower, name, sim.method(name)))
    table.script = _address(follower, "policy", env.script(rule.script))
    table.rollout = _address(follower, "policy", env.script(DEFAULT))
    return follower


def _address(follower: Any, name: str, function: Any) -> int:
    return address_of(follower.compilation(name, function)) if function else 0


@jit
def _follow(sim: Any, state: Any, rng: Rng) -> int:
    table: _Table = sim.rule_table
    answer, legal = np.zeros(1, np.int64), np.empty(table.max_actions + 16, np.int32)
    if table.mover:
        call(table.mover, answer, (sim, state))
    choice, policy = (0, table.rollout) if answer[0] else (_choice(sim, state), table.script)
    call(table.legal, answer, (sim, state, legal))
    for action in legal[: answer[0]]:
        if table.choices[action] == choice:
            return action
    if not policy:
        return legal[draw_index(rng, answer[0])]
    call(policy, answer, (sim, state, rng))
    return answer[0]


@jit
def _choice(sim: Any, state: Any) -> int:
    table: _Table = sim.rule_table
    features, at = np.zeros(table.feature_count), 0
    call(table.encode, np.empty(1, np.int64), (sim, state, features))
    while table.nodes[at].feature >= 0:
        node = table.nodes[at]
        at = at + 1 if features[node.feature] > node.above else node.no
    return table.nodes[at].choice
