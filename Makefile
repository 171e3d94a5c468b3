PYTHON ?= python3
BIN := .venv/bin
DEMO := --suite datasets/support

.PHONY: demo ui test test-all lint constraints

demo: .venv/installed
	$(BIN)/eval-assets run offline-v1 $(DEMO)
	$(BIN)/eval-assets run offline-v2 $(DEMO)
	@echo; echo "v2 scores higher. To see the scenario that it broke: $(BIN)/eval-assets compare offline-v2 $(DEMO)"

ui: .venv/installed
	$(BIN)/eval-assets ui $(DEMO)

test: .venv/installed-dev
	$(BIN)/pytest -n auto -m "not slow"

# What `make test` leaves out needs Chromium on PATH, and the servers that .ci/services installs.
test-all: test
	$(BIN)/pytest -n auto --dist loadfile -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins the newest versions that pyproject.toml allows. Needs uv.
constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate -q -o constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON=")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e ".[dev]"
	touch $@ .venv/installed
