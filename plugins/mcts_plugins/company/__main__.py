"""`python -m mcts_plugins.company FOLDER` writes the scenario's files there."""

import sys

from mcts_plugins.company import write_files
from mcts_server import Error, Outputs, echo

try:
    with Outputs("company"):  # which keeps a file that the user has edited
        for path in write_files(sys.argv[1] if len(sys.argv) > 1 else "company"):
            echo(path)
except Error as error:
    sys.exit(f"Error: {error}")
