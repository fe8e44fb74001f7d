# Every target sets up what it needs in .venv, given Python 3.11 or later.
PYTHON ?= python3
POSTGRES ?= /usr/lib/postgresql/15/bin
BIN = .venv/bin
IN_PARALLEL = --numprocesses=auto --maxprocesses=4 --dist=loadfile --no-loadscope-reorder

# Many containers set this, and then every process that a test or a load starts compiles hexdb anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-packed test-managed test-wheel sanitize lint bench reference

demo: .venv/.all  ## load the Earth, ask it some questions and draw it
	$(BIN)/hexdb demo

test: .venv/.dev  ## every test, on a throwaway embedded server
	$(BIN)/pytest $(IN_PARALLEL)

test-packed: .venv/.dev  ## the tests of maps again, with every new map packed
	$(BIN)/pytest $(IN_PARALLEL) --packed tests/view tests/load tests/storage tests/ingest \
		tests/sql/20_maps tests/sql/30_queries tests/sql/40_graph tests/sql/50_routing

test-managed: .venv/.dev  ## the SQL tests on an installed PostgreSQL, as a plain owner
	$(BIN)/pytest $(IN_PARALLEL) --managed=$(POSTGRES) tests/sql

test-wheel: .venv/.dev  ## the demo from an installed wheel, with the lowest versions allowed
	scripts/try_wheel.sh $(BIN)/python

sanitize: .venv/.dev  ## the C kernels' tests under the sanitizers
	$(BIN)/python -m scripts.sanitize_native

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror sql/native/core/*.[ch] sql/native/pg/*.[ch] hexdb/compiled/*.[ch]

bench: .venv/.bench
	$(BIN)/python -m benchmarks

reference: .venv/.dev  ## write every generated file again
	$(BIN)/python -m scripts.generate

.venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("hexdb needs Python 3.11 or later. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
