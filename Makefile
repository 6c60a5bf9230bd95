PYTHON ?= python3
BIN := .venv/bin

.PHONY: compare test lint bench docs example

compare: .venv/has-base  # make compare ARGS="queens --sizes 4..10"
	$(BIN)/python compare.py $(ARGS)

test: .venv/has-test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m "not slow" $(ARGS)

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

docs: .venv/has-test  # the reference of commands and Python names
	$(BIN)/python docs/generate.py

example: .venv/has-base  # results/example/, from the default suite
	rm -rf build/example results/example
	$(BIN)/backbench compare --out build/example
	$(BIN)/backbench report build/example --charts png
	mkdir -p results/example
	cp $(foreach name,overview conclusions summary agreement runs,build/example/$(name).csv) results/example/
	cp build/example/charts/overview.png results/example/
	$(BIN)/backbench explain queens --size 6 --solver textbook --solver examples/queens_lookahead.py \
		--picture results/example/trees.svg

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("backbench needs Python 3.11 or later: name one, as in make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/has-base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ .venv/has-base
