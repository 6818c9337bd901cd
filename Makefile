PYTHON ?= python3
SITE ?= site
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

LOWEST := .venv-lowest
LOWEST_TESTS := tests/test_released.py tests/models/test_loading.py \
	tests/io/test_formats.py tests/report/test_outputs.py tests/tasks/classes/test_complexity_parts.py

.PHONY: example test lint docs bench lowest

example: .venv/.package
	$(BIN)/rademacher select examples/digits.csv

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --dist=worksteal

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --site-dir $(SITE)

bench: .venv/.bench
	for script in benchmarks/bench_*.py; do $(BIN)/python $$script || exit 1; done

lowest: $(LOWEST)/.installed
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest $(LOWEST_TESTS)

# Each "name>=version" in pyproject.toml is pinned to that very version. PyTorch stays out.
$(LOWEST)/.installed: pyproject.toml
	$(PYTHON) -m venv $(LOWEST)
	grep -o '"[a-z][^" ]*>=[0-9.]*"' $< | sed 's/"//g; s/\[.*\]//; s/>=/==/' > $(LOWEST)/floors.txt
	$(LOWEST)/bin/pip install --quiet --disable-pip-version-check --no-compile \
		--constraint $(LOWEST)/floors.txt --editable ".[dask,sklearn]" hypothesis pytest xlsxwriter
	touch $@

.venv/.package: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/.%: .venv/.package
	$(PIP) --editable ".[$*]"
	touch $@
