name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/check.yml

  wheels:
    needs: check
    strategy:
      matrix:
        include:
          # A Linux wheel needs a C library as new as the one that it was built on.
          - { runner: ubuntu-22.04, target: wheel-linux }
          - { runner: ubuntu-22.04-arm, target: wheel-linux }
          - { runner: macos-15, target: wheel }
          - { runner: macos-15-intel, target: wheel }
          - { runner: ubuntu-24.04, target: wheel-windows }
    runs-on: ${{ matrix.runner }}
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          name: images
          path: dist
      - if: matrix.target == 'wheel-windows'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq gcc-mingw-w64-x86-64-win32
      - run: make ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error

  publish:
    needs: wheels
    runs-on: ubuntu-24.04
    environment: github-pages
    permissions:
      contents: write
      pages: write
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: make flash-page
      - name: Require the tag to name the version
        run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" pyproject.toml
      - run: gh release create "$GITHUB_REF_NAME" dist/*.bin dist/*.whl --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: actions/upload-pages-artifact@v3
        with:
          path: build/flash-page
      - uses: actions/deploy-pages@v4
