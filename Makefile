PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

QUICK := headline optimum claims.greedy_baseline claims.odds claims.advice claims.gap
SLOW := agreement comparisons coverage learning par peer_values winning.targets winning.to_win winning.luck winning.head_to_head winning.two_players cheat_sheet soak six_dice columns search

.PHONY: run test test-all test-no-fork test-wine lint docs weights results results-slow bench bench-quick

run: $(VENV)/installed
	$(BIN)/yatzy-sim tournament --games 1M

test: $(VENV)/installed-dev
	$(BIN)/pytest -n 2 --dist worksteal

test-all: $(VENV)/installed-dev
	$(BIN)/pytest -n 2 --dist worksteal -m ""

test-no-fork: $(VENV)/installed-dev
	YATZY_SIM_NO_FORK=1 $(BIN)/pytest -n 2 --dist worksteal

test-wine:
	.ci/wine

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

docs: $(VENV)/installed-dev
	$(BIN)/python docs/generate.py

weights: $(VENV)/installed
	$(BIN)/python -m experiments.shipped_weights

results: $(VENV)/installed
	for name in $(QUICK); do $(BIN)/python -m experiments.$$name || exit; done

results-slow: $(VENV)/installed-dev
	for name in $(SLOW); do $(BIN)/python -m experiments.$$name || exit; done

bench: $(VENV)/installed-dev
	$(BIN)/python -m experiments.benchmark

bench-quick: $(VENV)/installed-dev
	$(BIN)/python -m experiments.benchmark --quick

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@ $(VENV)/installed
