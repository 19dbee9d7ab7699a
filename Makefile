# Needs only Python 3.11 or later. Each target installs what it needs into .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# Harbor needs Python 3.12 or later, and other versions of some libraries.
HARBOR_PYTHON ?= $(PYTHON)
HARBOR_VENV ?= .venv-harbor

# The tests run a process for each core, so more threads would only compete.
export OPENBLAS_NUM_THREADS := 1
export OMP_NUM_THREADS := 1

.PHONY: install demo test test-slow test-calibration test-live test-harbor test-install docs-output lint clean

install: $(VENV)/.installed-user
	@echo 'To put the command on your PATH, run: . $(BIN)/activate'

demo: $(VENV)/.installed-base
	@$(BIN)/adaptive demo

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -n auto --maxprocesses 4 $(TEST_FLAGS)

test-slow: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -n auto --maxprocesses 4 -m slow $(TEST_FLAGS)

test-calibration: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.audit --quick --fresh --jobs 2 --out out/audit-quick

test-live: $(VENV)/.installed-all
	PATH="$(abspath $(BIN)):$$PATH" tests/live/run

test-harbor: $(HARBOR_VENV)/.installed
	$(HARBOR_VENV)/bin/mypy --follow-imports=silent adaptive/integrations/harbor/*.py
	$(HARBOR_VENV)/bin/python -m pytest -m harbor tests/cli/test_harbor.py

test-install:
	tests/install/run $(PYTHON) $(MORE_PYTHONS)

docs-output: $(VENV)/.installed-dev
	for page in $$(grep -rl '^```text' README.md docs); do \
		REWRITE_OUTPUT=1 $(BIN)/python -m pytest -q -m slow \
			"tests/docs/test_examples.py::test_the_snippets_of_a_page_run[$$page]" || exit; \
	done

lint: $(VENV)/.installed-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf $(VENV) $(HARBOR_VENV) .mypy_cache .pytest_cache .ruff_cache .import_linter_cache .hypothesis

$(VENV)/.created:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("This needs Python 3.11 or later. Name one with: make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(HARBOR_VENV)/.installed: pyproject.toml constraints-harbor.txt
	@$(HARBOR_PYTHON) -c 'import sys; sys.version_info >= (3, 12) or sys.exit("Harbor needs Python 3.12 or later. Name one with: make test-harbor HARBOR_PYTHON=python3.13")'
	$(HARBOR_PYTHON) -m venv $(HARBOR_VENV)
	$(HARBOR_VENV)/bin/python -m pip install --quiet --disable-pip-version-check \
		-c constraints-harbor.txt -e '.[harbor]' hypothesis mypy pytest types-PyYAML
	@touch $@

extras-user := [inspect,tables,web]
extras-dev := [dev]
extras-all := [dev,inspect,dask,gym,web,crosscheck]

$(VENV)/.installed-%: pyproject.toml constraints.txt $(VENV)/.created
	$(INSTALL) -e '.$(extras-$*)'
	@touch $@
