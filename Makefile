# Each target sets up what it needs in a virtual environment of its own making.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A folder with munin, link and pathfinder from the bnlearn repository, for `make bench`.
NETWORKS ?=
APT_INSTALL := apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends

.PHONY: demo test test-spark test-database test-browser postgresql chromium lint format docs pictures bench bench-spark clean

demo: $(VENV)/.core
	$(BIN)/safetyspec check specs/thriveguild.yaml

test: $(VENV)/.with-test
	$(BIN)/pytest -q -n auto

test-spark: $(VENV)/.with-test $(VENV)/.with-spark
	$(BIN)/pytest -q -m spark tests/spark

# The tests start a server of their own, on a socket in a temporary folder, and stop it.
test-database: $(VENV)/.with-test $(VENV)/.with-database postgresql
	$(BIN)/pytest -q -m postgresql tests/postgresql

test-browser: $(VENV)/.with-test $(VENV)/.with-browser chromium
	$(BIN)/pytest -q -m browser tests/browser

postgresql:
	@command -v pg_ctl >/dev/null || ls /usr/lib/postgresql/*/bin/pg_ctl >/dev/null 2>&1 || { $(APT_INSTALL) postgresql; }

chromium:
	@command -v chromium >/dev/null || { $(APT_INSTALL) chromium fonts-dejavu-core; }

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.with-lint
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

docs: $(VENV)/.with-test
	$(BIN)/python docs/reference.py
	$(BIN)/python docs/transcripts.py

pictures: $(VENV)/.core
	$(BIN)/python docs/pictures/make.py

bench: $(VENV)/.with-test $(VENV)/.with-bench $(VENV)/.with-database
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/limits.py
	$(BIN)/python benchmarks/large_csv.py
	$(BIN)/python benchmarks/large_parquet.py
	$(BIN)/python benchmarks/jobs.py
	$(BIN)/python benchmarks/clusters.py
	$(BIN)/python benchmarks/sources.py
	$(BIN)/python benchmarks/segments.py
	$(if $(NETWORKS),$(BIN)/python benchmarks/networks.py $(NETWORKS))
	$(BIN)/python benchmarks/worlds.py
	$(BIN)/python benchmarks/intervals.py
	$(BIN)/python benchmarks/integrals.py
	$(BIN)/python benchmarks/models.py
	$(BIN)/python benchmarks/coverage.py
	$(BIN)/python benchmarks/explain.py
	$(BIN)/python benchmarks/promises.py

bench-spark: $(VENV)/.with-spark
	$(BIN)/python benchmarks/spark_jobs.py

clean:
	rm -rf $(VENV) build dist .*_cache .hypothesis

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@ $(VENV)/.core
