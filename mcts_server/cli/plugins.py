"""`mcts plugins`."""

import click

from mcts_server.cli.options import json_option, print_json
from mcts_server.registry import registry
from mcts_server.terminal import echo


@click.command("plugins")
@json_option
def command(as_json: bool) -> None:
    """List the adapters, simulators, policies, samplers, rules and tasks that plugins offer."""
    found = registry()
    offers = {
        "policies" if kind == "policy" else f"{kind}s": {
            name: list(things[name]) for name in sorted(things)
        }
        for kind, things in found.offers.items()
    }
    if as_json:
        print_json({**offers, "broken": found.broken})
        return
    page = click.HelpFormatter()
    for kind, sources in offers.items():
        if sources:
            with page.section(kind.capitalize()):
                page.write_dl([(name, _origin(plugins)) for name, plugins in sources.items()])
    if found.broken:
        with page.section("Failed to load"):
            page.write_dl(list(found.broken.items()))
    echo(page.getvalue().rstrip())


def _origin(plugins: list[str]) -> str:
    clash = ": unusable until one of them is renamed or removed" if len(plugins) > 1 else ""
    return " and ".join(plugins) + clash
