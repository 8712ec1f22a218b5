PYTHON ?= python$(file < .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python

.PHONY: demo test lint benchmark

demo: .venv/.real
	$(BIN)/dentpick demo

# One more worker than cores, since the drivers' tests spend much of their time waiting.
test: .venv/.dev
	$(BIN)/pytest -n $$(($$(nproc) + 1)) --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# panda-gym's requirements would downgrade NumPy.
benchmark: .venv/.open3d
	$(INSTALL) --no-deps panda-gym==3.0.7
	$(BIN)/python benchmarks/speed.py

# uv downloads the other libraries while it compiles PyBullet.
$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.real .venv/.dev .venv/.open3d: .venv/.%: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[$*]'
	touch $@
