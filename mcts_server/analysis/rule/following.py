"""A simulator of any kind, with a rule in place of its first player's script."""

from random import Random
from typing import Any

from mcts_server.analysis.rule import compiled
from mcts_server.analysis.rule.features import features_of, flattened, own_names
from mcts_server.analysis.rule.tree import Rule
from mcts_server.errors import unknown
from mcts_server.lending.contract import Turn
from mcts_server.lending.defaults import with_defaults
from mcts_server.lending.replay import any_environment, restartable
from mcts_server.native import Rng
from mcts_server.simulators.environment import environment
from mcts_server.simulators.interface import RANDOM, Environment, Policy

_ABSENT = object()


def named_for_rules(env: Environment) -> Environment:
    """The simulator with the features that it offers only to a rule, if it has any."""
    adapt = env.optional("for_rules")
    return environment(adapt()) if adapt else env


def policy_of(env: Environment, rule: Rule) -> Policy:
    """The rule for player 0, and the rollout policy for any other."""
    script, rollout = env.policy(rule.script), env.policy()

    def policy(state: Any, rng: Random) -> Any:
        if env.player(state):
            return rollout(state, rng)
        actions = env.actions(state)
        index = rule.place(features_of(env, state), actions)
        return actions[index] if index >= 0 else script(state, rng)

    return policy


def default_of(rule: Rule, turn: Turn) -> Any:
    """The same for a turn of a lent simulator. None stands for a random choice."""
    if turn.player:
        return turn.default
    if (index := rule.place(flattened(turn.observation), turn.actions)) >= 0:
        return turn.actions[index]
    return None if rule.script == RANDOM else turn.default


def check_features(env: Environment, rule: Rule) -> None:
    """Refuse a rule that was made for another simulator."""
    env = named_for_rules(env)
    env.policy(rule.script)
    state = env.initial_state(Rng())
    if not env.is_over(state, 0) and not env.player(state):
        seen = features_of(env, state)
        for name in (name for name in rule.needs if name not in seen):
            raise unknown("feature in the rule:", name, seen)


def following(simulator: Any, rule: Rule) -> Any:
    """One like `simulator`, whose default policy is the rule."""
    if restartable(simulator):
        return with_defaults(simulator, lambda turn: default_of(rule, turn))
    env = named_for_rules(any_environment(simulator))
    if env.traits.compiled and own_names(env):
        return compiled.following(env, rule)
    return _Following(env, rule)


class _Following:
    """A plain simulator, as a compiled one is too."""

    def __init__(self, env: Environment, rule: Rule) -> None:
        self._environment = env
        self.default_action = policy_of(env, rule)
        self.policies = {name: env.policy(name) for name in env.optional("policies", ())}

    def __getattr__(self, name: str) -> Any:
        if (member := self._environment.optional(name, _ABSENT)) is _ABSENT:
            raise AttributeError(f"{self._environment.name} has no attribute {name!r}")
        return member
