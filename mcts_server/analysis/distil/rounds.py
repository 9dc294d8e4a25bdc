"""Searches states, fits rules, and goes on from the best rule's own runs, as DAgger does."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from mcts_server import limits
from mcts_server.analysis.distil.examples import Example, SearchedTrial
from mcts_server.analysis.distil.fitting import Table
from mcts_server.analysis.distil.result import Distillation
from mcts_server.analysis.episodes.progress import ProgressMeter
from mcts_server.analysis.episodes.specs import SimulatorSpec, subject_of
from mcts_server.analysis.episodes.trials import Trial
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.rule.following import following
from mcts_server.analysis.rule.tree import Leaf, Rule
from mcts_server.errors import InputError, SimulatorError
from mcts_server.native import Rng
from mcts_server.options import Options, Watch, read_options
from mcts_server.samples import Sample
from mcts_server.simulators.interface import DEFAULT, RANDOM, Environment
from mcts_server.statistics import seeds
from mcts_server.validation import whole_number

_LEARNING = 1  # the purpose of the seeds of all runs but the report's
_FEWEST_SEARCHED = 30  # episodes that the search plays for the report, unless that is given


def distil(
    simulator: Any,
    leaves: int = 8,
    *,
    rounds: int = 3,
    states: int = 1000,
    episodes: int = 1000,
    searched: int | None = None,
    opponent: str | None = None,
    client: Any = None,
    workers: int = 1,
    scheduler: str | None = None,
    watch: Watch | None = None,
    **options: Any,
) -> Distillation:
    """Learn a rule of at most `leaves` leaves for player 0, and measure it on fresh runs.

    Each of the `rounds` searches about so many `states`, by default with 100 iterations. Rules are
    chosen on `episodes` runs, and reported on as many others, of which the search plays `searched`.
    With a `client`, its server searches a lent simulator. The rest is as for `play`.
    """
    leaves = whole_number("leaves", leaves, 1, limits.RULE_LEAVES)
    rounds = whole_number("rounds", rounds, 1, limits.RULE_ROUNDS)
    states = whole_number("states", states, 1, limits.RULE_STATES)
    episodes = whole_number("episodes", episodes, 2, limits.REPLICATIONS)
    searched = None if searched is None else whole_number("searched", searched, 2, episodes)
    subject, settings = subject_of(simulator, options), read_options(options)
    settings = settings.for_lent()  # any kind is searched too often for a larger default
    choosing, *gathering = seeds(settings.seed or 0, _LEARNING, 0, rounds + 1).tolist()

    with Workers(1 if client else workers, None if client else scheduler) as pool:
        players = pool.players(Trial(subject, RANDOM, settings, opponent))
        env, form = players.environment, _script_of(players.environment)
        if client and not env.traits.lent:
            raise InputError("a server can search only a lent simulator, or a program")
        following(players.simulator, form)  # or refuse it, before the work
        if leak := env.leak():
            raise SimulatorError(f"a search of this simulator would know its future: {leak}")
        meter = ProgressMeter(watch, rounds + 1)
        runs = _Runs(subject, settings, opponent, form, client, pool, meter)

        examples: list[Example] = []
        tried, best = {form: runs.of_rule(form, choosing, episodes)}, None
        for seed in gathering:
            gathered = runs.examples(best, seed, states)
            searched = searched or min(max(len(gathered), _FEWEST_SEARCHED), episodes)
            examples += chain.from_iterable(gathered)
            if not examples:
                raise InputError("the first player never has a choice, so there is no rule to find")
            table = Table(examples)
            for rule in table.rules(form, leaves, seed):
                tried[rule] = tried.get(rule) or runs.of_rule(rule, choosing, episodes)
            best = _best(tried, leaves)
            meter.advance(1)

        # One action throughout may pay, though no single change to it does. So all are played.
        for rule in (replace(form, tree=leaf) for leaf in table.choices):
            tried[rule] = tried.get(rule) or runs.of_rule(rule, choosing, episodes)

        assert searched
        sizes, fresh = {size: _best(tried, size) for size in range(1, leaves + 1)}, settings.seed
        reported = dict.fromkeys([form, *sizes.values()])
        played = {rule: runs.of_rule(rule, fresh, episodes) for rule in reported}
        search = runs.of_search(fresh, searched)
    env.put_back()
    return Distillation(
        name=subject.name if isinstance(subject, SimulatorSpec) else env.name,
        rule=(rule := _simplest({rule: tried[rule] for rule in reported})),
        runs=played[rule],
        script=played[form],
        search=search,
        by_size={size: played[rule] for size, rule in sizes.items()},
        examples=examples,
        importances=table.importances,
        environment=env,
        opponent=players.names[1] if players.names[1:] else None,
        options=settings,
    )


def _script_of(env: Environment) -> Rule:
    """The rule that leaves all to the script."""
    state = env.initial_state(Rng())
    actions = env.actions(state)
    listed = len(actions) > 1 and all(isinstance(a, tuple | list) and a[1:] for a in actions)
    named = env.traits.joint and listed and all(a[0] == actions[0][0] for a in actions)
    return Rule(Leaf(), env.policy_names[0], bool(named))


def _best(tried: Mapping[Rule, Sample], leaves: int) -> Rule:
    """Of those with at most so many leaves. Of equals it is the smallest, and then the first."""
    rules = (rule for rule in tried if rule.leaves <= leaves)
    return max(rules, key=lambda rule: (tried[rule].value.mean, -rule.leaves))


def _simplest(tried: Mapping[Rule, Sample]) -> Rule:
    """The first that is within a standard error of the best."""
    best = max(tried.values(), key=lambda runs: runs.value.mean)
    gaps = {rule: best.gain(runs) for rule, runs in tried.items()}
    return next(rule for rule, gap in gaps.items() if gap.mean <= gap.stderr)


@dataclass
class _Runs:
    """Plays the episodes of a seed, by a rule or with a search."""

    subject: Any
    options: Options
    opponent: str | None
    form: Rule
    client: Any
    pool: Workers
    watch: Watch

    def of_rule(self, rule: Rule, seed: int | None, episodes: int) -> Sample:
        options = replace(self.options, seed=seed)
        if rule == self.form:
            trial = Trial(self.subject, rule.script, options, self.opponent)
        else:
            trial = Trial(self.subject, DEFAULT, options, self.opponent, rule=rule)
        return Sample.join(list(self._play(trial, episodes)))

    def of_search(self, seed: int | None, episodes: int) -> Sample:
        return Sample.join(list(self._play(self._searched(None, seed), episodes)))

    def examples(self, leads: Rule | None, seed: int | None, states: int) -> list[Any]:
        """Those of each episode, until there are enough."""
        found, left = [], states
        for batch in self._play(self._searched(leads, seed), states):
            for examples in batch.choices:
                found.append(examples)
                if (left := left - len(examples)) <= 0:
                    return found
        return found

    def _searched(self, leads: Rule | None, seed: int | None) -> Trial:
        options = replace(self.options, seed=seed)
        given = {"form": self.form, "leads": leads, "client": self.client}
        return SearchedTrial(self.subject, self.form.script, options, self.opponent, **given)

    def _play(self, trial: Trial, episodes: int) -> Iterator[Sample]:
        meter = ProgressMeter(self.watch, episodes)
        return (batch for _, batch in self.pool.play([(trial, 0, episodes)], meter))
