"""`python -m mcts_server` is the `mcts` command."""

from mcts_server.cli.main import main

if __name__ == "__main__":
    main(prog_name="mcts")
