# Every target sets up .venv first if it has to. `make` alone lists them.

PYTHON ?= python3
BIN := .venv/bin
RUN := PATH="$$PWD/$(BIN):$$PATH"
# The models are small and the notebooks run one to a core, so more threads only get in each other's way.
TEST := $(RUN) OMP_NUM_THREADS=1
PYTEST = $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile
SETUP = $(PYTHON) scripts/bootstrap.py $(if $(TORCH),--torch "$(TORCH)")
NBS = $(sort $(wildcard nbs/*.ipynb nbs/*/*.ipynb nbs/*/*/*.ipynb))

.PHONY: gpu-pack gpu-import bench bench-large bench-suspects record results help setup repair demo lab test test-full lint export check-export lessons docs

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-15s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

demo: setup ## Train both methods and their baselines. Options: DATASET=yeast OUT=folder ARGS=--quick
	$(BIN)/partial-learning demo $(if $(DATASET),--dataset "$(DATASET)") $(if $(OUT),--out "$(OUT)") $(ARGS)

lab: setup ## Open the course in JupyterLab
	$(RUN) $(BIN)/jupyter lab --ServerApp.root_dir=nbs --LabApp.default_url=/lab/tree/index.ipynb $(ARGS)

test: setup ## Run pytest and execute every notebook
	$(TEST) $(PYTEST) $(ARGS)
	$(TEST) $(BIN)/nbdev-test --timing

test-full: setup ## The same, with the long runs on the real data sets, which it downloads
	$(BIN)/python -c "from partial_learning import datasets as d; [d.load_dataset(n) for n in d._NAMES]"
	$(BIN)/python -c "from partial_learning import _docred as d, _downloads; _downloads.fetch(d.DEV, d.TEST, d.ORIGINAL_TRAIN)"
	$(TEST) PARTIAL_LEARNING_REQUIRE_DATA=1 $(PYTEST) --full $(ARGS)
	$(TEST) $(BIN)/nbdev-test --timing
	$(MAKE) test-versions ARGS=

lint: setup ## Check style, formatting and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

export: setup ## Write the package from the notebooks, and clean their metadata
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-export

check-export: setup ## Fail if the package is out of step with the notebooks; changes nothing
	$(BIN)/python scripts/check_export.py

lessons: export ## Execute the notebooks and save their outputs. Option: NBS=nbs/04_rewards.ipynb
	$(TEST) $(BIN)/jupyter nbconvert --to notebook --execute --inplace \
		--ExecutePreprocessor.record_timing=False --ExecutePreprocessor.store_widget_state=False $(NBS)
	$(BIN)/python scripts/tidy_outputs.py $(NBS)
	$(BIN)/nbdev-clean

docs: setup ## Build the site in _docs, from the saved outputs. Fetches Quarto and KaTeX if they are missing
	$(BIN)/python scripts/build_docs.py

setup: ## Only build .venv. Options: TORCH=cpu for the small PyTorch, PYTHON=python3.12
	@$(SETUP)

repair: ## Check every installed file, and install again what is damaged
	@$(SETUP) --repair

record: setup ## Train the runs behind the replay figures again, on a GPU if there is one. Option: STEPS=pmlmd
	$(BIN)/python scripts/record.py $(STEPS)
	$(BIN)/python scripts/animate.py

gpu-pack: setup ## Pack gpu-job.pyz, which runs on a GPU machine that has no network
	$(BIN)/python scripts/gpu_pack.py

gpu-import: setup ## Take in what that job left, and update figures and pages. Needs ARCHIVES="folder/*.zip"
	$(BIN)/python scripts/gpu_import.py $(ARCHIVES)
	$(BIN)/python scripts/animate.py
	$(MAKE) lessons NBS="$$(grep -rlE --include='*.ipynb' 'load_recording\(|cifar10-gpu|speed\.csv' nbs | xargs)"

results: setup ## Measure the committed tables again; resumes if interrupted. Option: TABLES=photos
	$(BIN)/python scripts/results.py $(TABLES)

bench: setup ## Measure the speed of steps, fits and growth. Options: PARTS=epochs DEVICE=cuda
	$(BIN)/python scripts/bench.py $(PARTS) $(if $(DEVICE),--device "$(DEVICE)")

bench-large: setup ## Measure time and memory on two large generated problems
	$(BIN)/python scripts/bench_large.py

bench-suspects: setup ## Compare the suspects with cleanlab's, which it installs
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python scripts/bench_suspects.py

.PHONY: test-versions
test-versions: setup ## Test the library with the oldest versions allowed, and on the newest Python. Option: ONLY=oldest
	$(BIN)/python -m pip install --quiet "uv>=0.9"
	$(TEST) $(BIN)/python tests/versions.py $(if $(ONLY),--only "$(ONLY)") $(if $(TORCH),--torch "$(TORCH)") $(ARGS)
