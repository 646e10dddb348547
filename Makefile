PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
C_FILES := $(shell find device/core device/host -name '*.[ch]')

.PHONY: demo test install lint acceptance released season bench-xtensa bench-speedrun bench-energy firmware clean
.PHONY: bench-commands wheel wheel-linux wheel-windows flash-page

demo: install
	$(BIN)/qapla demo

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -q -rs

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml CMakeLists.txt $(C_FILES)
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	git ls-files '*.c' '*.h' '*.cpp' | xargs clang-format --dry-run --Werror
	cmake -S . -B build/strict -DCMAKE_BUILD_TYPE=Release -DQAPLA_STRICT=ON -DCMAKE_RULE_MESSAGES=OFF
	cmake --build build/strict --target qapla --parallel 2

acceptance: install
	status=0; for check in vibration.py machines.py soil.py 'soil.py --data ../shared/data/irrigated' advice.py klingon.py; do \
	    $(BIN)/python -B ../shared/acceptance/$$check --qapla $(BIN)/qapla || status=1; \
	done; $(MAKE) released || status=1; exit $$status

released: install
	$(BIN)/python -B ../shared/acceptance/released.py

season: install
	@$(BIN)/python -m benchmarks.season

bench-xtensa: install
	@$(BIN)/python -m benchmarks.xtensa

# A folder with train.txt and valid.txt.
KLINGON ?= ../shared/data/klingon
bench-speedrun: install
	@$(BIN)/python -m benchmarks.speedrun "$(KLINGON)"

bench-commands: install
	@$(BIN)/python -m benchmarks.commands $(if $(AGAINST),--against "$(AGAINST)") $(ONLY)

bench-energy: install
	@$(BIN)/python -m benchmarks.energy

firmware:
	$(MAKE) -C device/esp32s3

# A wheel holds the images that `make firmware` has left in dist/.
WHEEL = rm -rf build/wheel && $(PYTHON) -m pip wheel --quiet --no-deps . --config-settings build-dir=build/$@-core \
    --config-settings cmake.define.QAPLA_IMAGES=$(CURDIR)/dist

wheel:
	$(WHEEL) --wheel-dir dist

wheel-linux:
	$(WHEEL) --wheel-dir build/wheel
	$(PYTHON) -m venv build/auditwheel && build/auditwheel/bin/pip install --quiet auditwheel patchelf
	PATH="$(CURDIR)/build/auditwheel/bin:$$PATH" auditwheel repair --wheel-dir dist build/wheel/*.whl

wheel-windows:
	$(WHEEL) --wheel-dir dist --config-settings cmake.toolchain-file=release/windows.cmake \
	    --config-settings wheel.tags=py3-none-win_amd64

flash-page: install
	$(BIN)/python -m release.flash_page build/flash-page dist/qapla-*.bin
	cd build/flash-page && mkdir -p esp-web-tools && tar -xzf "$$(npm pack --silent esp-web-tools@10.4.0)" \
	    -C esp-web-tools --strip-components=1 package/dist/web package/LICENSE && rm *.tgz

clean:
	rm -rf build $(VENV)
