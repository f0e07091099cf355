name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      # .ci/run gets MinIO and actionlint from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  action:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v5
      - id: deadhop
        uses: ./
        with:
          path: examples/node-ip-captured.tar.gz
          fail-on: never
          comment: false
      - name: The example's fault is found
        env:
          RULES: ${{ steps.deadhop.outputs.rules }}
        run: grep -q ipvs-node-ip-captured <<< "$RULES"
