PYTHON ?= python3
# cpu saves 4 GB of CUDA libraries. It is the default where there is no NVIDIA driver.
TORCH ?= $(if $(shell command -v nvidia-smi),cuda,cpu)
BIN = .venv/bin
INSTALL = $(BIN)/uv pip install --python $(BIN)/python --compile-bytecode --constraint constraints.txt \
	--editable '.$(if $(filter main,$*),,[$*])'

.PHONY: install demo test lint benchmark

install: .venv/.main

demo: .venv/.main
	$(BIN)/medgraph demo $(ARGS)

test: .venv/.test
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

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
ifeq ($(TORCH),cpu)
	$(INSTALL) --torch-backend cpu || { echo "PyTorch's CPU build cannot be had, so the default one is installed."; $(INSTALL); }
else
	$(INSTALL)
endif
	$(BIN)/python -m compileall -q medgraph
	touch $@
