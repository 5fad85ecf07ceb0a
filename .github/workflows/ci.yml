name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      # Tests never download, so this fills the data cache first.
      - run: make figures ONLY="11 21 25 34 35" OUT=build/ci
      - run: .ci/run
