PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
export PYO3_PYTHON := $(abspath $(BIN)/python)

# A worker for each core.
PYTEST := $(BIN)/pytest -q --numprocesses auto

.PHONY: build wheel demo docs bench
.PHONY: test test-rust test-python test-integration lint lint-rust lint-python
.PRECIOUS: $(VENV)/%.installed

build: $(VENV)/build.installed
	VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --locked --quiet

# Into target/wheels. It compiles what `build` does, and installs nothing.
wheel: $(VENV)/build.installed
	$(BIN)/maturin build --release --locked --quiet --interpreter $(PYO3_PYTHON)

demo: build $(VENV)/demo.installed
	$(BIN)/python examples/weather.py demo.png

docs: build $(VENV)/docs.installed
	$(BIN)/mkdocs build

test: test-rust test-python

test-rust:
	cargo test --locked --quiet

test-python: build $(VENV)/test.installed
	$(PYTEST)

# Spark, a Dask cluster, and installs from each kind of package. Needs Java 17 and git, and takes minutes.
# A file's tests share a JVM or a build, so they stay on one worker.
test-integration: build $(VENV)/test.installed $(VENV)/integration.installed
	INFOSTREAM_INTEGRATION=1 $(PYTEST) --dist loadfile tests/test_spark.py tests/test_packaging.py tests/test_dask_cluster.py

lint: lint-rust lint-python

lint-rust: | $(BIN)/python
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --quiet -- -D warnings

lint-python: build $(VENV)/test.installed $(VENV)/lint.installed
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest infostream._native

bench: build $(VENV)/bench.installed
	$(BIN)/python benches/speed.py

# One dependency group of pyproject.toml. pip reads those from version 25.1. Few of the modules are
# ever imported, so their bytecode is left until then.
$(VENV)/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --no-compile --group $*
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
