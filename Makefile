PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: example test lint bench

example: .venv/.package
	$(BIN)/rademacher select examples/digits.csv

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	for script in benchmarks/bench_*.py; do $(BIN)/python $$script || exit 1; done

.venv/.package: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/.%: .venv/.package
	$(PIP) --editable ".[$*]"
	touch $@
