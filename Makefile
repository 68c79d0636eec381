PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-oldest lint

demo: .venv/.installed
	$(BIN)/vipg paraphrase -n 2 \
		"Two men in red shirts are fixing a bike." \
		"A little girl sits on a bench reading a book." \
		"Three women in blue coats are carrying five baskets in a market."

	$(BIN)/vgp extract \
		"A man in a red shirt is fixing a bike." \
		"A guy wearing a red top repairs his bicycle." \
		"A cyclist works on a bike while a woman watches."

test: .venv/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

# The same tests, with the oldest release that setup.py allows of each library in constraints-oldest.txt.
test-oldest:
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/python -m pip install --quiet --constraint constraints-oldest.txt --editable '.[test]'
	OMP_NUM_THREADS=1 .venv-oldest/bin/python -m pytest --numprocesses 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.py constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/.installed-dev: setup.py constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev]'
	touch $@ .venv/.installed
