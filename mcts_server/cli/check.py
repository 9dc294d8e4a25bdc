"""`mcts check`."""

import sys
from dataclasses import asdict
from typing import Any

import click

from mcts_server import limits
from mcts_server.checks import check_adapter, check_simulator
from mcts_server.cli.options import (
    WHOLE,
    json_option,
    print_json,
    program_of,
    program_options,
    set_option,
)
from mcts_server.errors import InputError
from mcts_server.registry import load_simulator, registry
from mcts_server.tasks import read_document
from mcts_server.terminal import console


@click.command("check")
@click.argument("name", required=False)
@click.argument("sample", required=False, type=click.Path())
@program_options
@set_option
@click.option("--runs", type=WHOLE, default=20, show_default=True, help="Random runs to play.")
@click.option("--seed", type=WHOLE, default=0, show_default=True, help="Seed of those runs.")
@json_option
def command(
    name: str, sample: str | None, runs: int, seed: int, as_json: bool, **settings: Any
) -> None:
    """Test the simulator NAME or a --program, or the adapter NAME on the document SAMPLE.

    It says how to fix what it finds, and exits 1 if there is a problem.
    """
    if spec := program_of(name, settings):
        with spec.build() as program:
            name, report = spec.name, check_simulator(program, runs=runs, seed=seed)
    elif sample is not None:
        report = check_adapter(name, read_document(sample, limits.SCENARIO_BYTES))
    elif name in registry().names("adapter") and name not in registry().names("simulator"):
        raise InputError(f"{name} is an adapter: give a document too, as in mcts check {name} FILE")
    else:
        simulator = load_simulator(name, **settings["parameters"])
        report = check_simulator(simulator, runs=runs, seed=seed)
    if as_json:
        print_json({"name": name, "ok": report.ok, **asdict(report)})
    else:
        show = console(soft_wrap=True).print
        show(f"{name}: {report.kind}")
        for check in report.passed:
            show(f"  ok       {check}", style="green")
        for label, colour, findings in (
            ("warning", "yellow", report.warnings),
            ("PROBLEM", "red", report.problems),
        ):
            for finding in findings:
                show(f"  {label}  {finding.check}", style=colour)
                show(f"           Found: {finding.cause}\n           Fix: {finding.fix}")
    sys.exit(0 if report.ok else 1)
