# Shortcuts over CMake's presets; docs/building.md describes both. Each installs what it lacks.

PREFIX ?= /usr/local
CMAKE_FLAGS ?=
BENCH_FLAGS ?=

VENV := build/venv
BUILD_PACKAGES := gcc libc6-dev clang cmake ninja-build pkg-config zlib1g-dev libexpat1-dev \
    libpng-dev libjpeg-dev libtiff-dev libwebp-dev liblcms2-dev libavformat-dev libswscale-dev
TEST_PACKAGES := $(BUILD_PACKAGES) g++ libcmocka-dev python3-venv python3-dev opencv-data ffmpeg \
    libopencv-core-dev

# The package needs Python 3.11.
PYTHON_IS_NEW := python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHON = VISUM_BUILD=build/dev PYTHONPATH=build/dev/python $(VENV)/bin/python

.PHONY: release demo install configure-dev dev test bench docs gpu-bundle lint packages check-all clean
.NOTPARALLEL:

release:
	@scripts/require $(BUILD_PACKAGES)
	cmake --preset release $(CMAKE_FLAGS)
	cmake --build build/release

demo: release
	@scripts/require opencv-data
	build/release/bin/demo examples/astronaut.png build/noisy.png build/denoised.png build/faces.png

install: release
	cmake --install build/release --prefix "$(PREFIX)"

configure-dev:
	@scripts/require $(TEST_PACKAGES)
	cmake --preset dev -DPython_EXECUTABLE="$$(command -v python3)" \
	    -DVISUM_PYTHON=$$($(PYTHON_IS_NEW) && echo ON || echo OFF) $(CMAKE_FLAGS)

dev: configure-dev
	cmake --build build/dev

test: dev $(VENV)/tests.stamp
	ctest --test-dir build/dev --output-on-failure --parallel $$(nproc)
	$(PYTHON) -m pytest -q -rfEs tests --ignore tests/python
	if $(PYTHON_IS_NEW); then \
	    $(PYTHON) -m pytest -q -rfEs tests/python && \
	    VISUM_TEST_DEVICES=standin LD_LIBRARY_PATH=$$PWD/build/dev/standin \
	    $(PYTHON) -m pytest -q tests/python; \
	else echo "SKIPPED: the Python package needs Python 3.11"; fi

bench: dev $(VENV)/tests.stamp
	$(PYTHON) bench/run.py $(BENCH_FLAGS)
	if $(PYTHON_IS_NEW); then $(PYTHON) bench/python_calls.py && $(PYTHON) bench/jobs.py; fi

docs: dev $(VENV)/tests.stamp
	$(PYTHON) scripts/write_reference.py docs/reference.md
	$(PYTHON) scripts/interface.py
	$(PYTHON) bench/chart.py

gpu-bundle: configure-dev
	cmake --build build/dev --target gpu-bundle

lint: configure-dev $(VENV)/tests.stamp $(VENV)/scripts.stamp
	@scripts/require git clang-format clang-tidy
	git ls-files -co --exclude-standard '*.[ch]' '*.cu' '*.cpp' | xargs clang-format --dry-run --Werror
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy
	$(VENV)/bin/python scripts/tidy.py build/dev

packages: $(VENV)/tests.stamp $(VENV)/scripts.stamp
	@scripts/require $(BUILD_PACKAGES) python3-dev git dpkg-dev file
	rm -rf build/packages
	cmake --preset release -B build/debian -DCMAKE_INSTALL_PREFIX=/usr $(CMAKE_FLAGS)
	cmake --build build/debian
	cpack --config build/debian/CPackConfig.cmake -B build/packages
	name=visum-$$(build/debian/bin/visum --version | cut -d ' ' -f 2) && \
	    git archive --prefix=$$name/ -o build/packages/$$name.tar.gz HEAD
	scripts/release-wheel build/packages

check-all:
	scripts/check-all

clean:
	rm -rf build

$(VENV)/%.stamp: %/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	touch $@
