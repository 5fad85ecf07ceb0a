name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  checks:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      # No test may skip. Those that need a data mirror are left out by their mark.
      MIRDX_NO_SKIP: "1"
      PYTEST_ADDOPTS: -m "not mirror"
    # One command a step: PowerShell carries on after a command that fails.
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: python -m pip install --constraint constraints.txt --editable ".[test]"
      - run: playwright install --with-deps chromium
      - name: Download the public data, since tests never do
        run: python data/fetch.py
      - name: Rebuild some figures
        run: mirdx run 11 21 --out build/ci
      - if: runner.os != 'Linux'
        run: pytest -n auto --dist loadfile
      - if: runner.os == 'Linux'
        run: .ci/run
