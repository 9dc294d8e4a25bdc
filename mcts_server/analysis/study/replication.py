"""Plays a study's episodes in rounds, each of which goes where the answer is still unclear."""

import math
from collections.abc import Sequence

import numpy as np

from mcts_server.analysis.episodes.progress import ProgressMeter, Stopped
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.study.definition import Study
from mcts_server.analysis.study.responses import Responses
from mcts_server.errors import InputError
from mcts_server.statistics import Estimate

_FIRST_ROUND = 50
_GROWTH = 1.1, 4  # the least and most that one round multiplies a trial's episodes by
_DEFAULT_PRECISION = 0.1  # in standard deviations of one episode's response


def replicate(
    responses: Responses,
    workers: Workers,
    meter: ProgressMeter,
    study: Study,
    precision: float | None,
) -> float:
    """Play what the store lacks of a study's points, and return the precision that was sought.

    The rounds depend on the episodes alone, never on the workers. A trial stops when its interval
    is narrow enough, never when it happens to exclude zero. Looking at the width alone is what
    keeps the intervals valid (Chow and Robbins, 1965).
    """
    store, most = responses.store, study.file.episodes
    responses.trials = dict(study.trials) | responses.trials
    responses.ranges = dict(study.ranges) | responses.ranges
    new = [key for key in study.trials if key not in responses.counts and key not in store.failures]
    wanted = dict.fromkeys(new, _first_round(study))
    if final := store.played_by and is_stored(responses, study):
        wanted = {key: store.count(key) for key in wanted}
    while wanted:
        _play(responses, wanted, workers, meter)
        lacking = responses.take(
            {k: count for k, count in wanted.items() if k not in store.failures}
        )
        for key in lacking:
            if final or responses.counts[key] == most:
                store.fail(key, _no_response(responses, key))
        for key in store.failures:
            responses.drop(key)
        if wanted := {key: most for key in lacking if key not in store.failures}:
            continue
        if precision is None and responses.tallies:
            variances = [t.estimate().stderr ** 2 * t.count for t in responses.tallies.values()]
            precision = float(f"{_DEFAULT_PRECISION * math.sqrt(np.mean(variances)):.2g}")
        rows = study.without(store.failures).keys
        wanted = {} if final else _unclear(responses, rows, precision or 0.0)
    return precision or 0.0


def is_stored(responses: Responses, study: Study) -> bool:
    """Whether each trial was played, or failed. Other code may have stopped by another rule."""
    store, least = responses.store, _first_round(study)
    return all(store.count(key) >= least or key in store.failures for key in study.trials)


def _first_round(study: Study) -> int:
    most = study.file.episodes
    return most if study.file.precision == 0 else min(_FIRST_ROUND, most)


def _play(
    responses: Responses, wanted: dict[str, int], workers: Workers, meter: ProgressMeter
) -> None:
    store, trials = responses.store, responses.trials
    keys = {trials[key]: key for key in wanted}
    spans = [(trials[key], store.count(key), count) for key, count in wanted.items()]
    if not (left := sum(max(count - have, 0) for _, have, count in spans)):
        return
    store.require_current()
    meter.total += left
    try:
        for trial, runs in workers.play(spans, meter, lambda t, error: store.fail(keys[t], error)):
            store.add(keys[trial], runs)
    except Stopped:
        raise Stopped(
            "the study was stopped. Its episodes are kept: run it again to resume"
        ) from None


def _unclear(
    responses: Responses, rows: Sequence[Sequence[str]], precision: float
) -> dict[str, int]:
    """The new counts of the trials that need another round."""
    wanted: dict[str, int] = {}
    most = responses.study.file.episodes
    for baseline, *others in rows:
        for key in others or [baseline]:
            found = responses.difference(key, baseline) if others else responses.mean(key)
            for trial in (key, baseline):
                needed = most if _is_untested(responses, trial) else _needed(found, precision)
                if min(needed, most) > wanted.get(trial, responses.counts[trial]):
                    wanted[trial] = int(min(needed, most))
    return wanted


def _is_untested(responses: Responses, key: str) -> bool:
    """Whether a trial is left to chance, and its interval is no ground for stopping.

    With no stated range, an interval is narrowest just when a disaster has not yet been met.
    """
    found = responses.mean(key)
    return math.isinf(found.margin) or (found.guessed and responses.study.file.precision is None)


def _needed(found: Estimate, precision: float) -> float:
    if found.margin <= precision:
        return 0
    if not precision:
        return math.inf
    # A width that comes of the variance falls as 1/√n; one that allows for the unseen, as 1/n.
    ratios = (2 * found.stderr / precision) ** 2, found.margin / precision
    return math.ceil(found.count * float(np.clip(max(ratios), *_GROWTH)))


def _no_response(responses: Responses, key: str) -> InputError:
    return InputError(
        f"{responses.response} has no value in any episode of {responses.trials[key].policy}. "
        f"Take another response, which will use the same episodes: "
        f"{', '.join(['return', *responses.measures(key)][:20])}"
    )
