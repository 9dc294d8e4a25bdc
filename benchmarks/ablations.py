"""What the search loses without each of its mechanisms: `python -m benchmarks.ablations [NAME...]`.

A mechanism is taken out by editing one line in a copy of the package. The copy then plays the same
cases as the whole search, and each loss or gain of over 2.5 standard errors is printed.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

ROOT = Path(__file__).parent.parent

# For each mechanism: its file in `engine/`, the text that it needs, and what replaces that.
MECHANISMS = {
    "trials": ("auto/one_player.py", "return tree.stochastic and not", "return False and not"),
    "shrinkage": ("auto/judge.py", "_LITTLE = 0.03", "_LITTLE = 1.0"),
    "repayment": ("auto/judge.py", "max(lead**2, rest**2", "0 * max(lead**2, rest**2"),
    "rates": ("auto/judge.py", "_HOPE = 2.0", "_HOPE = 1e6"),
    "margin": ("auto/judge.py", "return luck * error +", "return"),
    "stratifying": ("auto/rollout.py", "_STRATIFIED = 4", "_STRATIFIED = -1"),
    "model": ("auto/storage.py", "_TIMES = 128", "_TIMES = 0"),
    "rough states": ("auto/model.py", "if model.times > 2 and", "if False and"),
    "restarts": ("auto/rollout.py", "_SPENT = 0.2", "_SPENT = 0.0"),
    "caution": ("auto/model.py", "_CAUTION = 0.1", "_CAUTION = 0.0"),
    "softmax": ("auto/storage.py", "usable=rolls_out", "usable=False"),
    "exploring": ("auto/schedule.py", "if tree.stale and number", "if False and number"),
    "exploring the model": ("auto/schedule.py", "number % 4 == 1", "False"),
    "room to improve": ("auto/values.py", "_ROOM = 8.0", "_ROOM = 0.0"),
    "own line": ("auto/one_player.py", "if has_line and", "if False and"),
    "delay": ("auto/schedule.py", "_DELAY = 8, 64", "_DELAY = 1, 1"),
    "cells": ("trees.py", "runner.observer() if algorithm.auto else None", "None"),
    "shared effects": ("joint/effects.py", "[choices.fields] > 1", "[choices.fields] < 0"),
    "crowding": ("joint/effects.py", "crowding[0] = 0.0", "crowding[:] = 0.0"),
    "weight of parts": ("joint/effects.py", "_KINDS + choices.part", "_OWN"),
    "toll": ("joint/effects.py", "_CAUTION = 0.4", "_CAUTION = 0.0"),
    "width": ("joint/variants.py", "_MOST_WIDTH = 32.0", "_MOST_WIDTH = 1.0"),
    "sweeps": ("joint/variants.py", "_SWEEPS = 2", "_SWEEPS = 0"),
    "halving": ("joint/variants.py", "_FAR, _MATURE = 0.2", "_FAR, _MATURE = 0.0"),
    "outliers": ("joint/search.py", "while explorer.outliers", "while False"),
    "race": ("joint/race.py", "return lead > bar", "return bar < CLEAR or lead > bar"),
    "worst seed": ("joint/race.py", "if far and", "if False and"),
    "lookahead": ("joint/search.py", "yield from self._lookahead.review", "slice"),
}


def losses(cases, edit=None):
    """Those of a copy of the package, by case."""
    with TemporaryDirectory() as folder:
        for package in "mcts_server", "benchmarks":
            shutil.copytree(ROOT / package, Path(folder, package))
        if edit:
            name, old, new = edit
            file = Path(folder, "mcts_server", "engine", name)
            file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
        command = sys.executable, "-m", cases
        return json.loads(subprocess.check_output(command, cwd=folder))


def main():
    whole = {}
    for name in sys.argv[1:] or MECHANISMS:
        edit = MECHANISMS[name]
        cases = f"benchmarks.{'joint' if edit[0].startswith('joint') else 'search'}.cases"
        whole[cases] = whole.get(cases) or losses(cases)
        print(f"Without {name}", flush=True)
        for case, without in losses(cases, edit).items():
            change = np.subtract(without, whole[cases][case])
            if abs(change.mean()) > 2.5 * change.std() / (len(change) - 1) ** 0.5:
                before, after = np.mean(whole[cases][case]), np.mean(without)
                verdict = "worse" if after > before else "better"
                print(f"  {case:40}{before:10.3f} to {after:10.3f}  {verdict}", flush=True)


if __name__ == "__main__":
    main()
