"""From a study's episodes to its results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mcts_server.analysis.reports.words import label, main_measures
from mcts_server.analysis.study.file import SAMPLE
from mcts_server.analysis.study.regression import fit
from mcts_server.analysis.study.responses import Responses
from mcts_server.analysis.study.results import (
    QUANTILES,
    Effect,
    Failure,
    PointResult,
    PolicyResult,
    Results,
    UsualOpening,
    best_of,
)
from mcts_server.analysis.study.sensitivity import (
    DRAWS,
    Sensitivity,
    correlation_notes,
    coverage_notes,
    sensitivity,
)
from mcts_server.analysis.study.store import FirstChoice
from mcts_server.analysis.study.tipping import Tipping
from mcts_server.measures import RETURN
from mcts_server.samples import run_notes
from mcts_server.statistics import TAIL, Estimate, proportion

_MEASURES = 3  # besides the response, on which effects are found
_NOTES = 100  # of the simulators, which may differ from point to point


def summarise(
    responses: Responses,
    precision: float,
    failures: Sequence[Failure],
    tipping: Tipping,
    remarks: Sequence[str],
) -> Results:
    """The results, once the episodes are played."""
    study = responses.study
    rows = [_row(responses, point) for point in range(len(study.points))]
    columns = list(zip(*study.keys, strict=True))  # each policy's trials
    gains = [responses.mean_gain(keys, columns[0]) for keys in columns]
    names = [
        name for name in main_measures(rows[0].cells[0].measures) if name != responses.response
    ]
    measured = {name: found for name in names[:_MEASURES] if (found := responses.on(name))}
    effects: list[Effect] = []
    ranking: dict[str, Sensitivity] = {}
    differences = []
    for named, keys in zip(study.policies, columns, strict=True):
        means = np.array([responses.tallies[key].mean for key in keys])
        errors = responses.errors(keys, DRAWS)
        ranking[named.name] = sensitivity(study.factors, study.points, means, errors)
        if not ranking[named.name].aliased:
            own = _effects(responses, named.name, keys)
            others = {n: _effects(found, named.name, keys) for n, found in measured.items()}
            effects += [replace(effect, measures=_alike(effect, others)) for effect in own]
        gaps = {name: found.mean_gain(keys, columns[0]) for name, found in measured.items()}
        differences.append({name: gap for name, gap in gaps.items() if gap})
    cells = [cell for row in rows for cell in row.cells]
    notes = list(study.notes[:_NOTES])
    if more := len(study.notes) - len(notes):
        notes.append(f"The points have {more:,} more notes like these.")
    notes += [*remarks, *correlation_notes(study.factors, study.points)]
    notes += coverage_notes(ranking.values(), len(rows))
    if lacking := max(1 - cell.value.count / cell.episodes for cell in cells):
        notes.append(
            f"At some points {label(responses.response)} has no value in up to "
            f"{100 * lacking:.3g}% of the episodes. Its means, effects and shares are of the "
            "others alone."
        )
    estimates = [found for cell in cells for found in (cell.value, cell.gain) if found]
    notes += run_notes(estimates, [cell.measures for cell in cells])
    if release := responses.store.played_by:
        notes.append(
            f"These episodes were played by release {release}. The model and the search may have "
            "changed since, so none was added: --restart plays them again. The intervals are "
            "worked out anew."
        )
        if release.startswith("0.2.0") and "last_shot" in cells[0].measures:
            notes.insert(-1, "In these episodes, duration is the time of the last shot.")
    return Results(
        study,
        rows,
        gains,
        differences,
        effects=[effect for effect in effects if len(effect.changes) == 1],
        interactions=[effect for effect in effects if len(effect.changes) == 2],
        ranking=ranking,
        tipping=tipping,
        failures=failures,
        precision=precision,
        episodes=sum(responses.counts.values()),
        notes=notes,
    )


def _alike(effect: Effect, others: Mapping[str, Sequence[Effect]]) -> dict[str, Estimate]:
    """What the same change does to each other measure."""
    return {n: e.change for n, each in others.items() for e in each if e.changes == effect.changes}


def _row(responses: Responses, point: int) -> PointResult:
    study, keys = responses.study, responses.study.keys[point]
    cells: list[PolicyResult] = []
    for named, key in zip(study.policies, keys, strict=True):
        count, measures = min(responses.counts[key], SAMPLE), responses.measures(key)
        measured = study.file.response != RETURN and measures.get(study.file.response)
        cells.append(
            PolicyResult(
                named.name,
                responses.counts[key],
                measured or responses.mean(key),
                responses.difference(key, keys[0]) if cells else None,
                responses.steps(key),
                np.percentile(responses.sample(key, count), QUANTILES).tolist(),
                _usual_opening(list(responses.store.openings(key, count))),
                measures,
            )
        )
    best = best_of([cell.gain for cell in cells], study.sign)
    tail = 2 * TAIL / len(keys)  # any of the policies might have come out on top by luck
    rivals = (key for number, key in enumerate(keys) if number != best)
    leads = (responses.difference(keys[best], key, tail) for key in rivals)
    clear = len(keys) > 1 and all(lead.clear and study.sign * lead.mean > 0 for lead in leads)
    return PointResult(study.points[point], cells, best, clear)


def _usual_opening(openings: Sequence[FirstChoice]) -> UsualOpening | None:
    if not openings:
        return None
    ((action, count),) = Counter(opening.action for opening in openings).most_common(1)
    switches = [o.switch for o in openings if o.action == action and o.switch is not None]
    median = float(np.median(switches)) if switches else None
    return UsualOpening(action, proportion(count, len(openings)), len(switches) / count, median)


def _effects(responses: Responses, policy: str, keys: Sequence[str]) -> list[Effect]:
    study, means = responses.study, np.array([responses.tallies[key].mean for key in keys])
    if not (terms := fit(study.factors, study.points, means)):
        return []
    effects: list[Effect] = []
    changes = responses.contrasts(keys, np.array([term.weights for term in terms]))
    rounding = 1e-7 * np.ptp(means) + 1e-11 * abs(means).max()
    for term, change in zip(terms, changes, strict=True):
        is_curvature = len({c.factor.name for c in term.changes}) < len(term.changes)
        if change and not is_curvature:
            change = change.plus(term.misfit)
            if max(-change.low, change.high) < rounding:
                change = Estimate(0.0, 0.0, 0.0, 0.0, change.count)
            strict = Estimate.of(change.mean, change.stderr, change.count, TAIL / term.rivals)
            clear = change.clear and strict.clear
            effects.append(Effect(policy, term.changes, change, clear, term.bent))
    return effects
