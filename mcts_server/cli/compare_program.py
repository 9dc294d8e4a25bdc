"""`mcts compare --program`: a search against the program's own script."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mcts_server.cli.options import print_json, refuse_for_program
from mcts_server.cli.progress import progress_bar
from mcts_server.options import Options
from mcts_server.outputs import Outputs
from mcts_server.terminal import echo


def compare_program(
    spec: Any,
    *,
    episodes: int | None,
    options: Options,
    workers: int,
    scheduler: str | None,
    server: str | None,
    out: str | None,
    as_json: bool,
    **others: Any,
) -> None:
    """The program runs here, even if a server does the searching."""
    refuse_for_program(others, *others)
    pages = [Path(out, "report.html")] if out else []
    outputs = Outputs("compare", derived=pages)
    with progress_bar("Compare") as watch:
        settings = {"episodes": episodes, "watch": watch, **vars(options)}
        if server:
            report = _on_server(server, replace(spec, copies=workers), settings)
            figures = report.figures
        else:
            from mcts_server.analysis.compare.search import compare

            report = compare(spec, workers=workers, scheduler=scheduler, **settings)
            figures = report.json()
    if as_json:
        print_json(figures)
    else:
        echo("\n".join([report.finding, *figures["notes"], f"Seed: {figures['seed']}."]))
    for page in pages:
        with outputs:
            report.save(page)


def _on_server(address: str, spec: Any, settings: dict[str, Any]) -> Any:
    from mcts_server.lending.replay import Replay
    from mcts_server.service.client import Client

    with Client(address) as client, spec.build() as program:
        return client.compare(Replay(program, 0), **settings)
