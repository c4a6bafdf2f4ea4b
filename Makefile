PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# Further extras for the tests, each after a comma.
EXTRAS ?=
TOOLCHAINS = .toolchains
# The lower bound of the `torch` extra, and an environment that has just that version.
OLDEST_TORCH := $(shell sed -n 's/^torch = \["torch>=\(.*\)"\]$$/\1/p' pyproject.toml)
OLDEST = $(TOOLCHAINS)/torch-$(OLDEST_TORCH)
NOT_IN_CI = not long and not toolchains and not spike and not oldest_torch
PYTEST = PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest -n auto --dist worksteal

.PHONY: demo test test-slow test-all test-long cuda-13.5 toolchains test-toolchains test-spike test-oldest-torch lint golden baselines docs benchmark

define NEXT_STEPS

That tested ml_dtypes. The suite is in out/, and each of its folders stands alone:
  out/vectors   a file of inputs and answers for each case
  out/pytest    $(BIN)/pytest out/pytest --backend FILE.py:NAME
  out/c         make -C out/c check BACKEND=/path/backend.c
  out/mlir      lit out/mlir, with mlir-opt installed
Next, read docs/guides/backend.md, or try:
  $(BIN)/fpconform audit ml_dtypes
endef

demo: export NEXT_STEPS := $(NEXT_STEPS)
demo: $(VENV)/installed
	$(BIN)/fpconform generate -o out
	$(BIN)/pytest -q -n auto out/pytest
	@echo "$$NEXT_STEPS"

test: $(VENV)/installed-test$(EXTRAS)
	$(PYTEST) -m "not slow and $(NOT_IN_CI)"

test-slow: $(VENV)/installed-test$(EXTRAS)
	$(PYTEST) -m "slow and $(NOT_IN_CI)"

test-all: $(VENV)/installed-test$(EXTRAS)
	$(PYTEST) -m "$(NOT_IN_CI)"

test-long: $(VENV)/installed-test$(EXTRAS)
	CI=true $(PYTEST) -m long

# Apart from the environment, where torch or the constraints may pin another toolkit.
cuda-13.5: | $(BIN)/python
	PIP_CONSTRAINT= $(BIN)/python -m pip install --quiet --upgrade --target $(TOOLCHAINS)/$@ \
	  "cuda-toolkit[cccl,crt,cudart,nvcc,nvvm]==13.5.1"

# Their versions move, so this unpacks the newest each time.
toolchains:
	.ci/toolchains $(TOOLCHAINS)

test-toolchains: $(VENV)/installed-test$(EXTRAS) | $(addprefix $(TOOLCHAINS)/,llvm qemu bochs)
	CI=true $(PYTEST) -m toolchains

test-spike: $(VENV)/installed-test$(EXTRAS)
	CI=true $(PYTEST) -m spike

test-oldest-torch: $(OLDEST)/installed
	CI=true $(OLDEST)/bin/pytest tests/runners/test_torch_versions.py

$(OLDEST)/installed: pyproject.toml
	$(PYTHON) -m venv $(OLDEST)
	$(OLDEST)/bin/python -m pip install --quiet --editable ".[torch]" hypothesis torch==$(OLDEST_TORCH)
	touch $@

$(TOOLCHAINS)/%:
	.ci/toolchains $(TOOLCHAINS) $*

lint: $(VENV)/installed-test$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

golden: $(VENV)/installed
	$(BIN)/python golden/update.py

docs: $(VENV)/installed
	$(BIN)/python docs/option_tables.py

# Needs LLVM 22 and every backend's extra but a GPU. NAMES may choose some of the baselines.
baselines: $(VENV)/installed-test$(EXTRAS) | $(TOOLCHAINS)/llvm
	$(BIN)/python golden/baselines.py $(NAMES)
ifneq ($(filter torch,$(or $(NAMES),torch)),)
	$(MAKE) $(OLDEST)/installed
	$(OLDEST)/bin/python golden/baselines.py torch
endif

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
