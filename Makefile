PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup
BOUNDS ?= tests/engine tests/engagement

.PHONY: demo test lint bounds benchmark protos

demo: .venv/installed
	$(BIN)/mcts demo

test: .venv/installed-dev
	$(PYTEST)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Compiled code checks no array bounds. This runs the tests in BOUNDS with the checks compiled in.
bounds: .venv/installed-dev
	NUMBA_BOUNDSCHECK=1 $(PYTEST) $(BOUNDS)

benchmark: .venv/installed-peers
	$(BIN)/python -m benchmarks.search

protos:
	protoc -Iprotos --python_out=. --pyi_out=. protos/mcts_server/v1/*.proto

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
