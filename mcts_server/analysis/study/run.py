"""Runs or resumes a study, and writes its files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mcts_server import limits
from mcts_server.analysis.episodes import tables
from mcts_server.analysis.episodes.progress import ProgressMeter
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.reports.spreadsheets import write_csv
from mcts_server.analysis.study.definition import Study, read_study
from mcts_server.analysis.study.designs import Point, shown
from mcts_server.analysis.study.file import SAMPLE
from mcts_server.analysis.study.replication import is_stored, replicate
from mcts_server.analysis.study.responses import Responses
from mcts_server.analysis.study.results import Failure, Results
from mcts_server.analysis.study.store import STORE, EpisodeStore, open_store, stored_format
from mcts_server.analysis.study.summary import summarise
from mcts_server.analysis.study.tipping import find_tipping
from mcts_server.errors import SimulatorError
from mcts_server.options import Watch
from mcts_server.outputs import MANIFEST, Outputs, adopt
from mcts_server.samples import Sample

FILES = "report.html", "results.csv", "measures.csv", *tables.FILES


def run_study(
    file: str | Path,
    out: str | Path,
    *,
    workers: int = 1,
    scheduler: str | None = None,
    restart: bool = False,
    watch: Watch | None = None,
) -> Results:
    """Run or resume the study in a TOML file, and write its results and report to `out`.

    A point that fails is left out, and listed in the result's `failures`.
    """
    folder = Path(out)
    stored = None if restart else stored_format(folder)
    study = read_study(file, stored=stored)
    pool, paths = Workers(workers, scheduler), [folder / name for name in FILES]
    inputs = [file, *(document.name for document in study.documents)]
    inputs += [Path(file).parent / name for name in [study.file.design_file] if name]
    claim_files = partial(Outputs, "study", derived=paths, inputs=inputs)
    if not (folder / STORE).exists():
        claim_files()  # a refusal leaves no store behind
    with open_store(folder) as store:
        if store.format == 1 and not (folder / MANIFEST).exists():
            adopt("study", paths[:2])  # that release kept no list of what it wrote
        outputs = claim_files()
        if not restart and (slices := store.design(study.slices, study.file.seed)) != study.slices:
            study = read_study(file, slices, stored)
        store.claim(study, restart)
        responses = Responses(study, store)
        with pool:
            results = _results(responses, pool, ProgressMeter(watch))
        with outputs:
            _write_summaries(results, folder)
            _write_runs(responses, folder)
            _write_report(results, folder)
    return results


def _results(responses: Responses, pool: Workers, meter: ProgressMeter) -> Results:
    study, store = responses.study, responses.store
    precision = replicate(responses, pool, meter, study, study.file.precision)
    failures, designed = _failures(study, store), sum(responses.counts.values())
    if len(failures) == len(study.points):
        cause = f"{failures[0]}\n{failures[0].traceback}".rstrip()
        raise SimulatorError(f"no point could be played. {cause}")
    later: list[Failure] = []

    def play(added: Study) -> None:
        if not store.played_by or is_stored(responses, added):
            replicate(responses, pool, meter, added, precision)
            later.extend(replace(failure, added=True) for failure in _failures(added, store))

    tipping = find_tipping(responses, play)
    notes = [f"A point that was added is left out. {failure}" for failure in later]
    if (more := sum(responses.counts.values()) - designed) > 0:
        notes.append(f"{more:,} of the episodes sought tipping points, and are in no CSV file.")
    responses.study = study.without(store.failures)
    return summarise(responses, precision, _failures(study, store) + later, tipping, notes)


def _failures(study: Study, store: EpisodeStore) -> list[Failure]:
    """The first at each point."""
    found: dict[int, Failure] = {}
    for number, (point, keys) in enumerate(zip(study.points, study.keys, strict=True)):
        for named, key in zip(study.policies, keys, strict=True):
            if key in store.failures:
                found.setdefault(number, Failure(point, named.name, *store.failures[key]))
    return list(found.values())


def _written(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.10g}")
    return shown(value) if isinstance(value, bool | list | dict) else value


def _cells(point: Point, *values: Any) -> Sequence[Any]:
    return [*map(_written, (*point.values(), *values))]


def _write_summaries(results: Results, folder: Path) -> None:
    names, table = [factor.name for factor in results.study.factors], results.table()
    columns = [name for name in table[0] if name != "point"]
    rows = (_cells(*record.values()) for record in table)
    write_csv(folder / "results.csv", tables.header(names, columns), rows)
    columns = ["policy", "measure", "episodes", "mean", "low", "high"]
    rows = (
        _cells(row.point, cell.policy, name, found.count, *found.json().values())
        for row in results.rows
        for cell in row.cells
        for name, found in cell.measures.items()
    )
    write_csv(folder / "measures.csv", tables.header(names, columns), rows)


def _write_runs(responses: Responses, folder: Path) -> None:
    study, store = responses.study, responses.store
    most = min(SAMPLE, limits.LOGGED_EPISODES // (len(study.points) * len(study.policies)))
    with tables.RunTables([*(factor.name for factor in study.factors), "policy"]) as rows:
        for point, keys in zip(study.points, study.keys, strict=True):
            for named, key in zip(study.policies, keys, strict=True):
                span = key, 0, min(responses.counts[key], most)
                returns, steps = (store.read(column, *span) for column in ("returns", "steps"))
                kills = list(store.kills(key, min(span[2], study.file.kills)))
                runs = Sample(returns, steps, store.measures(*span), kills=kills)
                rows.add(_cells(point, named.name), runs)
        rows.save(folder)


def _write_report(results: Results, folder: Path) -> None:
    from mcts_server.analysis.study.report import study_page  # matplotlib is slow to import

    study_page(results).save(folder / "report.html")
