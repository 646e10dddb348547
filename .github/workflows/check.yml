name: Check

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update -qq && apt-get install -y -qq ca-certificates git python3-dev python3-venv
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*' && .ci/run

  firmware:
    runs-on: ubuntu-24.04
    container: espressif/idf:v5.5.5
    steps:
      - uses: actions/checkout@v4
      - shell: bash
        run: . "$IDF_PATH/export.sh" && make firmware
      - uses: actions/upload-artifact@v4
        with:
          name: images
          path: dist/qapla-*.bin
          if-no-files-found: error
