"""The `mcts` commands. Each is a thin shell over one plain function."""
