PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark

demo: .venv/.product
	$(BIN)/dentpick demo

test: .venv/.dev
	$(BIN)/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# panda-gym's requirements would downgrade NumPy.
benchmark: .venv/.open3d
	$(BIN)/pip install --quiet --no-deps panda-gym==3.0.7
	$(BIN)/python benchmarks/speed.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[real]'
	touch $@

# The release that the figures were measured with.
.venv/.torch: | $(BIN)/pip
	$(BIN)/pip install --quiet torch==2.13.0
	touch $@

.venv/.dev: .venv/.torch

.venv/.dev .venv/.open3d: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
