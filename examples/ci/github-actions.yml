# Sweeps a backend on four machines and joins the reports. Copy it to .github/workflows/.
# FPCONFORM is what pip installs: a path or a git URL.
name: narrow-float conformance
on: [push, pull_request]

env:
  FPCONFORM: ./third_party/fpconform
  BACKEND: examples/python/backend.py:backend

jobs:
  sweep:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$FPCONFORM"
      - run: fpconform check "$BACKEND" --op truncf --sweep --shard ${{ matrix.shard }}/4 --json shard-${{ matrix.shard }}.json
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.json

  verdict:
    needs: sweep
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: pip install "$FPCONFORM"
      - run: fpconform merge shard-*.json --junit junit.xml
