# Save as .github/workflows/gpubench.yml, and the script `gate` as ci/gate.
name: gpubench
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: ci/gate "origin/$GITHUB_BASE_REF" --suite bench.ini --budget 120 --max-processes 200
      - if: always() && hashFiles('gate-results/gate.md') != ''
        run: cat gate-results/gate.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: gate-results
          path: gate-results
