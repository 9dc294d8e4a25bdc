"""Searches an engagement, and measures the orders on runs that the search never saw."""

import math
from dataclasses import replace

from mcts_server import limits
from mcts_server.engagement.command.parts import Directive
from mcts_server.engagement.model import Engagement
from mcts_server.engagement.tasks.answer import orders_in_words
from mcts_server.engagement.tasks.evaluation import DEFAULT, ORDERS, Evaluation, unevaluated
from mcts_server.engagement.tasks.firmness import Weighed, changed_places, weigh_orders
from mcts_server.engine.search import search
from mcts_server.errors import InputError
from mcts_server.native.listeners import clock
from mcts_server.options import DEFAULT_ITERATIONS, Options, Progress, Watch
from mcts_server.simulators.interrupts import interruptible
from mcts_server.statistics import seeds
from mcts_server.tasks import Result

# The clock ends a search. The work that follows is planned from its iterations, so that it repeats.
_SEARCH_SHARE = 0.6  # of `seconds`; fresh runs take most of the rest, three to a replication
_SHARE_IF_ASSUMED = 0.5  # without a mixture it is six
_OVERRUN = 0.1  # of `seconds`, after which the fresh runs stop though fewer were planned
_LEAST_SPARE = 0.2  # seconds for them
_ITERATIONS_A_REPLICATION = 12
_ITERATIONS_A_CHECK = 3  # for each run that weighs single orders
_DEFAULT_SECONDS = 10.0  # a model too large for the default iterations in this time gets fewer
_SLICE_SECONDS = 0.03  # of work between calls to the watch
_FEW, _ENOUGH = 200, 20_000  # replications
_SECONDS_AN_ENTITY = 8e-5  # to read it, and to write its order
_SECRETS = (
    "{side} is not told the enemy's routes or orders, so these figures are over the courses that "
    "it can foresee. Assume a scripted enemy to tell it those in the file."
)


def decide(
    model: Engagement,
    options: Options,
    replications: int | None = None,
    watch: Watch | None = None,
) -> Result:
    """The result of a decide request. `docs/engagement.md` lists its keys."""
    started, notes = clock(), list(model.notes)
    if replications is not None and not 0 <= replications <= limits.REPLICATIONS:
        raise InputError(f"replications must be from 0 to {limits.REPLICATIONS:,}")
    (options, spare), stopped = _budget(model, options.seeded(), replications), False

    def follow(done: int, fraction: float) -> bool:
        nonlocal stopped
        progress = Progress(done, fraction, clock() - started)
        stopped = stopped or bool(watch and watch(progress))
        return stopped

    # A search that could put an order off until later would see no reason to give it now.
    model = model.using(true=False, once=not model.method("estimate"))
    if not (options.prune or options.bias):
        model = model.using(merit=None)  # it would be compiled, for next to nothing

    def follow_search(progress: Progress) -> bool:
        overdue = progress.seconds > (options.seconds or math.inf) + spare  # in its first run
        return follow(progress.done, _SEARCH_SHARE * progress.fraction) or overdue

    decision = search(model, watch=follow_search, **vars(options))
    iterations = decision.iterations // options.threads
    wanted = _replications(model, iterations) if replications is None else replications
    found, done = unevaluated(decision.options[0].mean), 0
    deadline = clock() + spare

    def stop() -> bool:
        fraction = _SEARCH_SHARE + (1 - _SEARCH_SHARE) * done / wanted
        return follow(decision.iterations, fraction) or clock() > deadline

    weighed, evaluation = None, None
    if wanted and not stopped:
        batch = model.runs_in(_SLICE_SECONDS)
        checks = max(iterations // _ITERATIONS_A_CHECK, min(iterations, batch))  # more, if cheap
        weighed = weigh_orders(model, decision, checks, batch, stop)
        evaluation = weighed and Evaluation(model, weighed.action)
    while evaluation and done < wanted and not stopped and clock() < deadline:
        batch = min(model.runs_in(_SLICE_SECONDS / 6), wanted - done)  # each is up to six runs
        with interruptible(stop):
            evaluation.replicate(seeds(decision.seed, 0, done, done + batch), stop)
        done = evaluation.replications
    if not (weighed and done):  # as with no replications, which is how it will be repeated
        weighed = Weighed(decision.action, {})
    if evaluation and done:
        arm = ORDERS if evaluation.beats_the_default else DEFAULT
        found = evaluation.json(arm)
        notes += evaluation.notes(arm)
        if not evaluation.beats_the_default and any(d.kind != "carry_on" for d in weighed.action):
            weighed = Weighed(tuple(Directive(d.unit) for d in weighed.action), {})
            notes.append("The search's orders did not beat the default behaviour on fresh runs.")
    elif iterations:
        notes.append("No fresh runs were made, so the value is the search's own.")
    if done and not weighed.worth and changed_places(model, weighed.action):
        notes.append("The budget allowed too few fresh runs to tell which orders matter.")
    if not model.picture.contacts:
        notes.append(f"{model.side} has detected no enemy yet.")
    if not model.told:
        notes.append(_SECRETS.format(side=model.side))
    result = {
        "side": model.side,
        **orders_in_words(model, decision, weighed),
        **found,
        "assume": model.assume,
        "horizon": model.forces.duration,
        "weapons_table": model.scenario.weapons_table,
        "adapter": model.scenario.adapter,
        "algorithm": options.algorithm,
        "iterations": decision.iterations,
        "seed": decision.seed,
        "notes": notes,
        "seconds": clock() - started,
    }
    return result | ({"repeat": {"replications": done}} if done < wanted else {})


def _budget(model: Engagement, options: Options, replications: int | None) -> tuple[Options, float]:
    """The options of the search, and the most seconds for the fresh runs."""
    if (options.seconds, options.iterations, options.max_nodes) == (None, None, None):
        options = replace(options, seconds=_DEFAULT_SECONDS, iterations=DEFAULT_ITERATIONS)
    if options.seconds is None:
        return options, math.inf
    left = max(options.seconds - len(model.entities) * _SECONDS_AN_ENTITY, options.seconds / 4)
    share = _SEARCH_SHARE if model.assume == "mixture" else _SHARE_IF_ASSUMED
    spare = max(left * (1 - share + _OVERRUN), _LEAST_SPARE) if replications is None else math.inf
    return replace(options, seconds=left * (0.95 if replications == 0 else share)), spare


def _replications(model: Engagement, iterations: int) -> int:
    """An even number, so that a mixture has as many against each enemy."""
    least = min(_FEW, model.runs_in(_SLICE_SECONDS) // 2)
    return 2 * int(max(least, min(iterations / _ITERATIONS_A_REPLICATION, _ENOUGH)) / 2 + 0.25)
