PYTHON ?= python3
BIN := .venv/bin
ON_SEVERAL_CORES := --numprocesses auto --maxprocesses 4 --dist worksteal
IS_RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
VENV_WORKS := $(shell $(BIN)/python $(IS_RECENT) 2>/dev/null && [ -e $(BIN)/pip ] && echo yes)

.PHONY: run test test-core lint browser spreadsheet

run: .venv/installed
	$(BIN)/conjoint-lab

# The browser's tests run one at a time: each keeps a server and Chromium busy.
test: .venv/installed-dev browser spreadsheet
	$(BIN)/pytest $(ON_SEVERAL_CORES) --ignore tests/browser
	$(BIN)/pytest tests/browser

test-core: .venv/installed-dev
	$(BIN)/pytest $(ON_SEVERAL_CORES) -m "not slow" tests/core

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# A .venv that is missing, half made, or of a Python that is too old or gone, is made anew.
ifneq ($(VENV_WORKS),yes)
.PHONY: new-venv
.venv/installed: new-venv
new-venv:
	@$(PYTHON) $(IS_RECENT) || { \
		echo "Conjoint Lab needs Python 3.11 or later, which $(PYTHON) is not." \
			"Name one, as in: make run PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv
endif

.venv/installed: pyproject.toml requirements.txt
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-dev: .venv/installed tests/requirements.txt
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@

# The tests drive Chromium: the one on PATH, Debian's where we may install it, or Playwright's.
browser: .venv/installed-dev
	@if command -v chromium >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && [ -f /etc/debian_version ] && apt-get update \
		&& apt-get install -y chromium && command -v chromium; then :; \
	else $(BIN)/playwright install chromium; fi

# LibreOffice recalculates the exported workbook. Without it those tests are skipped, or they fail
# if REQUIRE_LIBREOFFICE is set.
spreadsheet:
	@if command -v soffice >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && [ -f /etc/debian_version ] && apt-get update \
		&& apt-get install -y --no-install-recommends libreoffice-calc-nogui; then :; \
	else echo "LibreOffice is missing: the workbook's formulas cannot be tested."; \
		[ -z "$$REQUIRE_LIBREOFFICE" ]; fi
