PYTHON ?= python3
BIN = .venv/bin
INSTALL = $(BIN)/uv pip install --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable

.PHONY: install demo test lint benchmark

install: .venv/.main

demo: .venv/.main
	$(BIN)/medgraph demo $(ARGS)

test: .venv/.test
	$(BIN)/pytest $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/.benchmark
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

# One stamp for the product, and one for each extra.
.venv/.%: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) '.$(if $(filter main,$*),,[$*])'
	$(BIN)/python -m compileall -q medgraph
	touch $@
