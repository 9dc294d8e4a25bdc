"""Runs the named parts of the search benchmark, or all: `python -m benchmarks.search speed`."""

import sys
from importlib import import_module

PARTS = (
    "speed",
    "plain",
    "scaling",
    "traps",
    "league",
    "classics",
    "regret",
    "strength",
    "secrets",
    "rocksample",
)

for part in sys.argv[1:] or PARTS:
    if part not in PARTS:
        sys.exit(f"unknown part {part!r}; there are: {', '.join(PARTS)}")
    module = import_module(f"benchmarks.search.{part}")
    print(f"\n{module.__doc__.splitlines()[0]}", flush=True)
    module.main()
