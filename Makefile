PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# Further extras for `make test`, each after a comma.
EXTRAS ?=

.PHONY: demo test lint golden benchmark

demo: $(VENV)/installed
	$(BIN)/fpconform generate -o out
	$(BIN)/pytest -q -n auto out/pytest

test: $(VENV)/installed-test$(EXTRAS)
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest -n auto --dist loadfile

lint: $(VENV)/installed-test$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

golden: $(VENV)/installed
	$(BIN)/python golden/update.py

benchmark: $(VENV)/installed-test$(EXTRAS)
	$(BIN)/python benchmarks/run.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-test$(EXTRAS): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[test,lint$(EXTRAS)]"
	touch $@ $(VENV)/installed
