PYTHON ?= python3
VENV := $(CURDIR)/.venv
BIOME := .venv/node/node_modules/.bin/biome
export PATH := $(VENV)/bin:$(PATH)

.PHONY: demo test test-versions lean lint bench census stress docs

demo: .venv/installed-base
	sh examples/demo.sh

test: .venv/installed
	.venv/bin/pytest -q -rfEs -n auto --dist worksteal

test-versions: .venv/installed
	.ci/other-versions

lean: .venv/installed
	.ci/lean $(ARGS)

lint: .venv/installed $(BIOME)
	$(BIOME) ci --error-on-warnings
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# It times an installed copy, as users have it.
bench: .venv/installed
	rm -rf .venv/bench
	.venv/bin/python -m pip install --quiet --no-deps --target .venv/bench .
	PYTHONPATH=$(VENV)/bench .venv/bin/python -m bench $(ARGS)

census: .venv/installed
	.venv/bin/python -m census $(ARGS)

stress: .venv/installed
	.venv/bin/python -m stress $(ARGS)

docs: .venv/installed
	.venv/bin/python -m tests.reference > docs/commands.md
	.venv/bin/python -m tests.promises.surface
	.venv/bin/python -m tests.stub

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/installed-base: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --quiet --editable .
	touch $@

.venv/installed: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --quiet --editable '.[dev]'
	touch $@

$(BIOME): | .venv/installed
	npm install --silent --no-package-lock --prefix .venv/node @biomejs/biome@2.6.11
