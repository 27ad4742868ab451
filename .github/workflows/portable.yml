name: Portable builds

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A Linux build runs on systems at least as new as the one that made it.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install uv
      - name: Install Qt's system libraries, which the folder takes along
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libegl1 libgl1 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libxcb-cursor0 \
            libxcb-icccm4 libxcb-keysyms1 libxcb-randr0 libxcb-shape0 libxcb-xfixes0 xvfb
      - name: Build the folder, and run the sample through it
        run: ${{ runner.os == 'Linux' && 'xvfb-run -a' || '' }} python packaging/build_portable.py
      - uses: actions/upload-artifact@v4
        with:
          name: pairdesk-${{ runner.os }}
          path: dist/pairdesk-*
          if-no-files-found: error
