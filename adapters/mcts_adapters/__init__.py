"""The bundled adapters: one module for each XML format."""

from mcts_server import hookimpl


@hookimpl
def mcts_adapters() -> dict[str, str]:
    return {name: f"mcts_adapters.{name}" for name in ("c2sim", "combatxxi", "jdafs", "msdl")}
