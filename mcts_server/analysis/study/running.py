"""Runs or resumes a study, and writes its files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from mcts_server import limits
from mcts_server.analysis.episodes import tables
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.reports.spreadsheets import write_csv
from mcts_server.analysis.study.designs import Point, shown
from mcts_server.analysis.study.evidence import Evidence
from mcts_server.analysis.study.file import SAMPLE
from mcts_server.analysis.study.ledger import LEDGER, open_ledger
from mcts_server.analysis.study.replication import replicate
from mcts_server.analysis.study.results import Results
from mcts_server.analysis.study.study import read_study
from mcts_server.analysis.study.summary import summarise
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
    """Run or resume the study in a TOML file, and write its results and report to `out`."""
    study, folder = read_study(file), Path(out)
    crew, paths = Workers(workers, scheduler), [folder / name for name in FILES]
    inputs = [file, *(document.name for document in study.documents)]
    claim_files = partial(Outputs, "study", derived=paths, inputs=inputs)
    if not (folder / LEDGER).exists():
        claim_files()  # a refusal leaves no ledger behind
    with open_ledger(folder) as ledger:
        if ledger.format == 1 and not (folder / MANIFEST).exists():
            adopt("study", paths[:2])  # that release kept no list of what it wrote
        outputs = claim_files()
        if not restart and (slices := ledger.design(study.slices, study.file.seed)) != study.slices:
            study = read_study(file, slices)
        ledger.claim(study, restart)
        evidence = Evidence(study, ledger)
        with crew:
            precision = replicate(evidence, crew, watch)
        results = summarise(evidence, precision)
        with outputs:
            _write_summaries(results, folder)
            _write_runs(evidence, folder)
            _write_report(results, folder)
    return results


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


def _write_runs(evidence: Evidence, folder: Path) -> None:
    study, ledger = evidence.study, evidence.ledger
    most = min(SAMPLE, limits.LOGGED_EPISODES // (len(study.points) * len(study.contenders)))
    with tables.RunTables([*(factor.name for factor in study.factors), "policy"]) as rows:
        for point, keys in zip(study.points, study.keys, strict=True):
            for contender, key in zip(study.contenders, keys, strict=True):
                span = key, 0, min(evidence.counts[key], most)
                returns, steps = (ledger.read(column, *span) for column in ("returns", "steps"))
                kills = list(ledger.kills(key, min(span[2], study.file.kills)))
                runs = Sample(returns, steps, ledger.measures(*span), kills=kills)
                rows.add(_cells(point, contender.name), runs)
        rows.save(folder)


def _write_report(results: Results, folder: Path) -> None:
    from mcts_server.analysis.study.report import study_page  # matplotlib is slow to import

    study_page(results).save(folder / "report.html")
