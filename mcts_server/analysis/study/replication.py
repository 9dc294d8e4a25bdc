"""Plays a study's episodes in rounds, each of which goes where the answer is still unclear."""

import math

import numpy as np

from mcts_server.analysis.episodes.progress import ProgressMeter, Stopped
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.study.designs import shown
from mcts_server.analysis.study.responses import Responses
from mcts_server.errors import InputError
from mcts_server.options import Watch
from mcts_server.statistics import Estimate

_FIRST_ROUND = 50
_GROWTH = 1.1, 4  # the least and most that one round multiplies a trial's episodes by
_DEFAULT_PRECISION = 0.1  # in standard deviations of one episode's response


def replicate(responses: Responses, workers: Workers, watch: Watch | None) -> float:
    """Play what the store lacks, and return the precision that was sought.

    The rounds depend on the episodes alone, never on the workers. A trial stops when its interval
    is narrow enough, never when it happens to exclude zero. Looking at the width alone is what
    keeps the intervals valid (Chow and Robbins, 1965).
    """
    study, store, meter = responses.study, responses.store, ProgressMeter(watch)
    precision, most = study.file.precision, study.file.episodes
    wanted = dict.fromkeys(study.trials, most if precision == 0 else min(_FIRST_ROUND, most))
    # Other code may have stopped by another rule, and its episodes cannot be added to.
    final = store.played_by and all(store.count(key) >= count for key, count in wanted.items())
    if final:
        wanted = {key: store.count(key) for key in wanted}
    while wanted:
        _play(responses, wanted, workers, meter)
        if lacking := responses.take(wanted):
            if final or responses.counts[lacking[0]] == most:
                raise _no_response(responses, lacking[0])
            wanted = dict.fromkeys(lacking, most)
            continue
        if precision is None:
            variances = [t.estimate().stderr ** 2 * t.count for t in responses.tallies.values()]
            precision = float(f"{_DEFAULT_PRECISION * math.sqrt(np.mean(variances)):.2g}")
        wanted = {} if final else _unclear(responses, precision)
    return precision or 0.0


def _play(
    responses: Responses, wanted: dict[str, int], workers: Workers, meter: ProgressMeter
) -> None:
    store, trials = responses.store, responses.study.trials
    keys = {trials[key]: key for key in wanted}
    spans = [(trials[key], store.count(key), count) for key, count in wanted.items()]
    if not (left := sum(max(count - have, 0) for _, have, count in spans)):
        return
    store.require_current()
    meter.total += left
    try:
        for trial, runs in workers.play(spans, meter):
            store.add(keys[trial], runs)
    except Stopped:
        raise Stopped(
            "the study was stopped. Its episodes are kept: run it again to resume"
        ) from None


def _unclear(responses: Responses, precision: float) -> dict[str, int]:
    """The new counts of the trials that need another round."""
    wanted: dict[str, int] = {}
    most = responses.study.file.episodes
    for baseline, *others in responses.study.keys:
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
    study = responses.study
    point = next(point for point, row in zip(study.points, study.keys, strict=True) if key in row)
    where = "".join(f", {name} = {shown(value)}" for name, value in point.items())
    return InputError(
        f"{study.file.response} has no value in any episode of {study.trials[key].policy}{where}. "
        f"Take another response, which will use the same episodes: "
        f"{', '.join(['return', *responses.measures(key)][:20])}"
    )
