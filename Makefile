PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
export PYO3_PYTHON := $(abspath $(BIN)/python)

.PHONY: build demo docs test test-integration lint bench
.PRECIOUS: $(VENV)/%.installed

build: $(VENV)/build.installed
	VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --locked --quiet

demo: build $(VENV)/demo.installed
	$(BIN)/python examples/weather.py demo.png

docs: build $(VENV)/docs.installed
	$(BIN)/mkdocs build

test: build $(VENV)/test.installed
	cargo test --locked --quiet
	$(BIN)/pytest -q

# Spark, a Dask cluster, and installs from each kind of package. Needs Java 17 and git, and takes minutes.
test-integration: build $(VENV)/test.installed $(VENV)/integration.installed
	INFOSTREAM_INTEGRATION=1 $(BIN)/pytest -q tests/test_dask_cluster.py tests/test_spark.py tests/test_packaging.py

lint: build $(VENV)/test.installed $(VENV)/lint.installed
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --quiet -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest infostream._native

bench: build $(VENV)/bench.installed
	$(BIN)/python benches/speed.py

# One dependency group of pyproject.toml. pip reads those from version 25.1.
$(VENV)/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
