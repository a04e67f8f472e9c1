name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  hosted:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  # Only a push to this repository reaches the runner, never a fork's pull request. A pull request
  # can edit this file, so also require approval for outside contributors' workflows.
  rocm:
    if: github.event_name == 'push' && vars.ROCM_RUNNER == 'true'
    runs-on: [self-hosted, linux, rocm]
    timeout-minutes: 90
    env:
      TILEPOOL_REQUIRE_GPU: 1
    steps:
      - uses: actions/checkout@v4
      - name: Tests, with those on each GPU
        run: scripts/test
      - name: Python, on the GPU if the runner's PyTorch is a ROCm build
        run: .ci/python
      - name: Benchmark
        run: bench/run --device hip
      - uses: actions/upload-artifact@v4
        with:
          name: benchmark
          path: build/compare/
