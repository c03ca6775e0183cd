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
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-latest]
        # The oldest, and the newest that conda-forge has. With none newer, the setup fails.
        python: ["python=3.11", "python>=3.12"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: test
          create-args: ${{ matrix.python }}
      # By the environment's name, so that the runner's own Python cannot stand in for it.
      - run: micromamba run -n test python run.py test
        shell: bash -el {0}
