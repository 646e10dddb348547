# `make` builds every board of boards.csv, and `make t3-s3` one. Needs the environment of ESP-IDF 5.5.5.
BOARDS := $(shell sed -n '2,$$s/,.*//p' boards.csv)
BUILD := ../../build/firmware
IMAGES := ../../dist

.PHONY: all $(BOARDS)
# The boards share the folder that RadioLib is downloaded to.
.NOTPARALLEL:

all: $(BOARDS)

$(BOARDS): %: $(BUILD)/%/sdkconfig
	$(if $(IDF_PATH),,$(error ESP-IDF is not set up in this shell: run `. ~/esp/esp-idf/export.sh`. See docs/firmware.md))
	mkdir -p $(IMAGES)
	idf.py -B $(BUILD)/$@ -D BOARD=$@ reconfigure build
	cd $(BUILD)/$@ && python -m esptool --chip esp32s3 merge_bin -o "$(abspath $(IMAGES))/qapla-$@.bin" @flash_args

# ESP-IDF prefers an existing sdkconfig to changed defaults.
$(BUILD)/%/sdkconfig: sdkconfig.defaults boards.csv
	rm -f $@
