"""Episodes in which every decision is searched, to find what each choice there is worth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from mcts_server.analysis.episodes.players import Episode, Players
from mcts_server.analysis.episodes.trials import Trial
from mcts_server.analysis.rule.features import features_of, own_names
from mcts_server.analysis.rule.following import following, named_for_rules, policy_of
from mcts_server.analysis.rule.tree import Features, Leaf, Rule, to_text
from mcts_server.engine.decision import Decision, Option
from mcts_server.engine.planner import Planner
from mcts_server.errors import SimulatorError
from mcts_server.lending.defaults import as_replay
from mcts_server.lending.replay import any_environment
from mcts_server.measures import as_columns
from mcts_server.native import Rng, mix
from mcts_server.options import Watch
from mcts_server.samples import Sample
from mcts_server.simulators.interface import RANDOM, Environment
from mcts_server.statistics import Chance


class Example(NamedTuple):
    """A decision, or one part of a joint action, as the search saw it."""

    features: Features
    gains: dict[Leaf, float]  # of each legal action, over the script's
    chosen: Leaf  # by the search
    scripted: Leaf


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchedTrial(Trial):
    """Its `choices` are examples. With `leads`, that rule plays, and is the search's rollout."""

    form: Rule  # names the script, and says how actions are written
    leads: Rule | None = None
    client: Any = None  # of a server that does the searching

    def play(self, players: Players, start: int, stop: int, watch: Watch | None = None) -> Sample:
        env, searched = players.environment, players.simulator
        if self.leads and not env.traits.batch:  # which can roll out only by its own script
            searched = following(searched, self.leads)
        world = any_environment(searched)
        episodes = [Episode(players, self.seed(number)) for number in range(start, stop)]
        examples = [list(self._examples(e, searched, world, watch)) for e in episodes]
        return Sample(
            np.array([episode.earned for episode in episodes]),
            np.array([episode.time for episode in episodes]),
            as_columns([env.measures(episode.state) for episode in episodes]),
            Chance.SIMULATOR,
            env.ranges,
            choices=examples,
        )

    def _examples(
        self, episode: Episode, searched: Any, world: Environment, watch: Watch | None
    ) -> Iterator[Example]:
        env, rng = named_for_rules(episode.environment), Rng(mix(episode.seed, -2))
        options = vars(replace(self.options, seed=rng.getrandbits(53)))
        planner, policy = Planner(world, **options), self.leads and policy_of(env, self.leads)
        planner.begin(episode.past[0][1][0])
        while not episode.over:
            if episode.mover:
                episode.move(watch)
            else:
                state = episode.state
                if self.client:
                    point = replace(as_replay(searched), seed=state.seed, history=state.history)
                    decision = self.client.search(point, **options | {"seed": rng.getrandbits(53)})
                else:
                    decision = planner.decide(watch)
                yield from self._parts(env, state, decision, rng)
                if policy:
                    episode.take(env.complete(state, (), policy, episode.seed, episode.time).action)
                else:
                    episode.take(decision.action)
            if not episode.over:
                action, observations = episode.past[-1]
                planner.update(action, observations[0])

    def _parts(
        self, env: Environment, state: Any, decision: Decision, rng: Rng
    ) -> Iterator[Example]:
        """Each part is judged with the others as the search chose them."""
        parts = decision.parts or (decision.options,)
        for number, options in enumerate(parts, 1):
            if not env.allows(state, options[0].action):  # it is legal only in other worlds
                return
            if len(env.actions(state)) > 1 and any(option.mean is not None for option in options):
                yield self._example(env, state, options, rng)
            if number < len(parts):
                state, _ = env.step(state, options[0].action, rng)

    def _example(
        self, env: Environment, state: Any, options: Sequence[Option], rng: Rng
    ) -> Example:
        """An action that the search has not tried is taken to be as bad as the worst."""
        means = {self._leaf(env, o.action): o.mean for o in options if o.mean is not None}
        worst, legal = min(means.values()), [self._leaf(env, a) for a in env.actions(state)]
        values = {leaf: means.get(leaf, worst) for leaf in legal}
        if self.form.script == RANDOM:
            scripted, baseline = Leaf(), fmean(values.values())
        else:
            scripted = self._leaf(env, env.policy(self.form.script)(state, rng))
            baseline = means.get(scripted, worst)
        gains = {leaf: value - baseline for leaf, value in values.items()}
        chosen = self._leaf(env, options[0].action)
        return Example(_known_features(env, state, rng), gains, chosen, scripted)

    def _leaf(self, env: Environment, action: Any) -> Leaf:
        bare = self.form.bare(action)
        if describe := env.optional("describe_choice"):
            return Leaf(to_text(bare), str(describe(action)))
        items = bare if isinstance(bare, tuple | list) else [bare]
        return Leaf(to_text(bare), "choose " + " ".join(map(_shown, items)))


def _shown(item: Any) -> str:
    """A set's members are put in order."""
    if isinstance(item, set | frozenset):
        return "{" + ", ".join(sorted(map(_shown, item))) + "}"
    return str(item)


def _known_features(env: Environment, state: Any, rng: Rng) -> Features:
    """A simulator's own features must be the same in another world that the decider finds alike."""
    features = features_of(env, state)
    if own_names(env) and env.traits.hidden:
        others = features_of(env, env.draw(env.worlds(state), rng))
        for name in (n for n in features if not np.isclose(features[n], others.get(n, np.nan))):
            raise SimulatorError(
                f"the feature {name!r} changes when the secrets are drawn again, so a rule could "
                "not know it: make the features of what the player to move observes"
            )
    return features
