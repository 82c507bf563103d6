# make        installs what is missing and builds into .venv
# make run    also runs an example
# make test   also runs every test
# make lint   checks the format, and runs clang-tidy, ruff and mypy
# make bench  runs the benchmarks beside their peers
#
# CPU=OFF leaves out the CPU back end, and with it LLVM.

CPU ?= ON
BIN := $(CURDIR)/.venv/bin
GROUPS := core $(if $(filter ON,$(CPU)),cpu)
export PATH := $(BIN):$(PATH)

.PHONY: all run test lint bench clean packages
.NOTPARALLEL:

all: .venv/installed
	@test -e build/build.ninja || echo "anywarp: building; the first time takes a few minutes" >&2
	@$(call build,-DANYWARP_CPU=$(CPU))

run: all
	@.venv/bin/anywarp run examples/mandelbrot.cu

test: packages-test all
	@$(call build,-DANYWARP_TESTS=ON -DANYWARP_WARNINGS_AS_ERRORS=$(if $(CI),ON,OFF))
	build/stage/tests/anywarp_tests --gtest_brief=1
	.venv/bin/python -m pytest -q -n auto

lint: packages-test packages-lint packages-bench-headers all
	@$(call build,-DANYWARP_TESTS=ON -DANYWARP_BENCHMARKS=ON)
	@.venv/bin/python scripts/lint.py

bench: packages-bench all
	@$(call build,-DANYWARP_BENCHMARKS=ON)
	.venv/bin/python benchmarks/compare_kernels.py
	.venv/bin/python benchmarks/cell_latency.py
	.venv/bin/python benchmarks/launch_memory.py
	.venv/bin/python benchmarks/compare_arrays.py
	.venv/bin/python benchmarks/compare_checkers.py
	.venv/bin/python benchmarks/profile_cost.py
	.venv/bin/python benchmarks/compare_sparse.py
	.venv/bin/python benchmarks/compare_python_kernels.py
	.venv/bin/python benchmarks/compare_opencl.py

clean:
	rm -rf build build-wheel .venv

define build
	cmake -S . -B build -G Ninja -DPython_EXECUTABLE=$(BIN)/python $(1) --log-level=WARNING >/dev/null && cmake --build build && \
	cmake --install build --prefix "$$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')/anywarp" >/dev/null
endef

packages:
	@scripts/dependencies.sh install $(GROUPS)

packages-bench-headers:
	@scripts/dependencies.sh install opencl

packages-%: .venv/group-%
	@scripts/dependencies.sh install $*

.venv/pyvenv.cfg:
	@scripts/dependencies.sh venv .venv

.PRECIOUS: .venv/group-%
.venv/group-%: pyproject.toml | packages .venv/pyvenv.cfg
	@echo "anywarp: installing the Python packages of the group '$*' into .venv" >&2
	@.venv/bin/python -m pip install -q --group $*
	@touch $@

# Python's files are used in place. The native ones are copied into the environment after each build.
.venv/installed: .venv/group-build | packages
	@.venv/bin/python -m pip install -q --no-build-isolation -Cwheel.cmake=false -e .
	@touch $@
