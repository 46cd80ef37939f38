# DGL has wheels for these versions. uv finds one, or downloads it.
PYTHON ?= >=3.11,<3.13
# `make demo TORCH=cpu` installs the build of torch that has no CUDA libraries.
TORCH ?=
BIN := .venv/bin
UV := .uv/bin/uv
UV_VERSION := 0.14.0
PLATFORM := $(shell uname -sm)
INSTALL := $(UV) pip install --python $(BIN)/python --compile-bytecode \
	--constraints requirements.lock --build-constraints requirements.lock \
	$(if $(TORCH),--torch-backend $(TORCH))

ifeq ($(filter Linux-x86_64 Linux-aarch64 Darwin-arm64,$(subst $() ,-,$(PLATFORM))),)
$(error medkg installs on Linux (x86-64 or ARM64) and on Apple Silicon Macs, not on $(or $(PLATFORM),Windows))
endif

.PHONY: setup setup-dev demo test lint lock

setup: .venv/ready

setup-dev: .venv/ready-dev

demo: setup
	$(BIN)/medkg demo

test: setup-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: setup-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(UV)
	$(UV) pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(UV):
	python3 -m venv .uv
	.uv/bin/python -m pip install --quiet uv==$(UV_VERSION)

# uv searches the PATH, on which pyenv puts only the selected version.
.venv/pyvenv.cfg: | $(UV)
	PATH="$$PATH$$(printf ':%s' "$${PYENV_ROOT:-$$HOME/.pyenv}"/versions/*/bin)" \
		$(UV) venv --python '$(PYTHON)' .venv

.venv/ready: requirements.lock pyproject.toml | $(UV) .venv/pyvenv.cfg
	@echo "Installing medkg into .venv. On Linux it takes about 7 GB, most of it CUDA for torch;"
	@echo "on a machine with no NVIDIA GPU, TORCH=cpu leaves CUDA out."
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/ready-dev: .venv/ready
	$(INSTALL) --editable '.[dev,py2neo]'
	touch $@
