"""Searches an engagement, and measures the orders on runs that the search never saw."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from mcts_server import limits
from mcts_server.engagement.command.options import AWAIT, KEYS
from mcts_server.engagement.command.parts import Directive
from mcts_server.engagement.model import Engagement
from mcts_server.engagement.tasks.answer import orders_in_words
from mcts_server.engagement.tasks.evaluation import DEFAULT, ORDERS, Evaluation, unevaluated
from mcts_server.engagement.tasks.firmness import Command, Weighed, changed_places, weigh_orders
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
_ITERATIONS_IF_UNWEIGHED = 5  # the replications then have the time of the checks too
_ITERATIONS_A_CHECK = 3  # for each run that weighs single orders
_DEFAULT_SECONDS = 10.0  # a model too large for the default iterations in this time gets fewer
_SLICE_SECONDS = 0.03  # of work between calls to the watch
_FEW, _ENOUGH = 200, 20_000  # replications
_SECONDS_AN_ENTITY = 8e-5  # to read it, and to write its order
_SECRETS = (
    "{side} is not told the enemy's routes or orders, so these figures are over the courses that "
    "it can foresee. Assume a scripted enemy to tell it those in the file."
)
_UNNAMED = (
    "{side} is not told the routes or orders of enemies whom no course names. Assume a scripted "
    "enemy to tell it those in the file."
)
_DELEGATED = (
    "Control is delegated. Each leader searched on his own picture, and took the other groups to "
    "keep to their plans. The figures are for all their orders together."
)
_WAITING = (
    "An order to wait for the enemy's course is written as a hold. It pays only if you ask again "
    "once that is known, with what is left of that course. So its worth counts in asking again, "
    "and not in the gain."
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

    # A search that could put an order off until later would see no reason to give it now. But to
    # wait for the enemy's course pays only by the order that follows.
    once = not (model.method("estimate") or model.has_courses)
    model = model.using(true=False, once=once, follows=model.has_courses)
    if not (options.prune or options.bias):
        model = model.using(merit=None)  # it would be compiled, for next to nothing
    searched = _search_each(model.leaders, options, spare, follow)
    first = searched[0].decision
    iterations = first.iterations // options.threads
    found, done, wanted = unevaluated(first.options[0].mean), 0, 0
    deadline = clock() + spare

    def stop() -> bool:
        fraction = _SEARCH_SHARE + (1 - _SEARCH_SHARE) * done / max(wanted, 1)
        return follow(first.iterations, fraction) or clock() > deadline

    batch = model.runs_in(_SLICE_SECONDS)
    runs = max(iterations // _ITERATIONS_A_CHECK, min(iterations, batch))  # more, if cheap
    commands = (
        weigh_orders(searched, runs, batch, stop) if replications != 0 and not stopped else []
    )
    weighed = any(command.weighed.worth for command in commands)
    wanted = _replications(model, iterations, weighed) if replications is None else replications
    evaluation = Evaluation(model, [c.weighed.action for c in commands]) if commands else None
    while evaluation and done < wanted and not stopped and clock() < deadline:
        batch = min(model.runs_in(_SLICE_SECONDS / 6), wanted - done)  # each is up to six runs
        with interruptible(stop):
            evaluation.replicate(seeds(first.seed, 0, done, done + batch), stop)
        done = evaluation.replications
    if evaluation and done:
        # These runs know all that the side sees, so they may not overrule a leader who does not.
        arm = ORDERS if model.nets.is_delegated(0) or evaluation.beats_the_default else DEFAULT
        found = evaluation.json(arm)
        notes += evaluation.notes(arm)
        action = commands[0].weighed.action
        if arm == DEFAULT and any(directive.kind != "carry_on" for directive in action):
            nothing = Weighed(tuple(Directive(directive.unit) for directive in action), {})
            commands = [commands[0]._replace(weighed=nothing)]
            notes.append("The search's orders did not beat the default behaviour on fresh runs.")
        if any(not c.weighed.worth and changed_places(c.model, c.weighed.action) for c in commands):
            notes.append("The budget allowed too few fresh runs to tell which orders matter.")
    else:
        commands = searched  # as with no replications, which is how it will be repeated
        notes += ["No fresh runs were made, so the value is the search's own."] * bool(iterations)
    result = {
        "side": model.side,
        **orders_in_words(model, commands),
        **found,
        "assume": model.assume,
        "horizon": model.forces.duration,
        "weapons_table": model.scenario.weapons_table,
        "adapter": model.scenario.adapter,
        "algorithm": options.algorithm,
        "iterations": first.iterations,
        "seed": first.seed,
        "notes": [*notes, *_notes_on_knowledge(model, commands)],
        "seconds": clock() - started,
    }
    return result | ({"repeat": {"replications": done}} if done < wanted else {})


def _search_each(
    leaders: Sequence[Engagement],
    options: Options,
    spare: float,
    follow: Callable[[int, float], bool],
) -> list[Command]:
    """The first has his share of any seconds, and each other as many iterations as he made."""
    commands: list[Command] = []
    seconds = options.seconds and options.seconds / len(leaders)
    own = replace(options, seconds=seconds)

    def watch(progress: Progress) -> bool:
        overdue = progress.seconds > (seconds or math.inf) + spare  # in its first run
        fraction = (len(commands) + progress.fraction) / len(leaders)
        return follow(progress.done, _SEARCH_SHARE * fraction) or overdue

    for leader in leaders:
        decision = search(leader, watch=watch, **vars(own))
        commands.append(Command(leader, decision, Weighed(decision.action, {})))
        if len(commands) == 1:
            own = replace(options, seconds=None, iterations=max(decision.iterations, 1))
    return commands


def _notes_on_knowledge(model: Engagement, commands: Sequence[Command]) -> Iterator[str]:
    side = model.scenario.side(model.side)
    if side.control == "delegated":
        yield _DELEGATED
    elif not side.shares_at_once:
        yield f"No report has reached {side.name}'s commander yet, but those marked as detected."
    if model.order_delay:
        yield f"These orders take effect {model.order_delay:,g} s from now."
    if side.shares_at_once and not model.picture.contacts:
        yield f"{side.name} has detected no enemy yet."
    if any(d[1:3] == KEYS[AWAIT] for command in commands for d in command.weighed.action):
        yield _WAITING
    if not model.told and (model.forces.plans.party[model.roster.first[1] :] < 0).any():
        yield (_UNNAMED if model.has_courses else _SECRETS).format(side=side.name)


def _budget(model: Engagement, options: Options, replications: int | None) -> tuple[Options, float]:
    """The options of the search, and the most seconds for the fresh runs."""
    if (options.seconds, options.iterations, options.max_nodes) == (None, None, None):
        options = replace(options, seconds=_DEFAULT_SECONDS, iterations=DEFAULT_ITERATIONS)
    if options.seconds is None:
        return options, math.inf
    left = max(options.seconds - len(model.entities) * _SECONDS_AN_ENTITY, options.seconds / 4)
    share = _SEARCH_SHARE if model.assume == "mixture" or model.has_courses else _SHARE_IF_ASSUMED
    spare = max(left * (1 - share + _OVERRUN), _LEAST_SPARE) if replications is None else math.inf
    return replace(options, seconds=left * (0.95 if replications == 0 else share)), spare


def _replications(model: Engagement, iterations: int, weighed: bool) -> int:
    """An even number, so that a mixture has as many against each enemy."""
    least = min(_FEW, model.runs_in(_SLICE_SECONDS) // 4 * 2)
    each = _ITERATIONS_A_REPLICATION if weighed else _ITERATIONS_IF_UNWEIGHED
    return 2 * int(max(least, min(iterations / each, _ENOUGH)) / 2 + 0.5)
