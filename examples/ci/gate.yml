# A GitHub Actions workflow that gates each change against the last commit of main that passed.
# Copy it to .github/workflows/. It expects study.toml and a first baseline.db in the repository,
# and a requirements.txt that installs adaptive.
name: regression gate
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
concurrency: # a newer commit cancels the run that it supersedes, which stops its spending
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      MARGIN: "1" # in doublings, axis units or score
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt
      - name: Take the latest passing journal
        id: baseline
        uses: actions/cache/restore@v6
        with:
          path: passed.db
          # Committing another baseline.db starts the chain again from it.
          key: gate-${{ hashFiles('baseline.db') }}-${{ github.sha }}
          restore-keys: gate-${{ hashFiles('baseline.db') }}-
      - name: Gate
        shell: bash
        # Add the key of the subject's API here, under `env`.
        run: |
          if [ -f passed.db ]; then baseline=passed.db; else baseline=baseline.db; fi
          # A journal for each commit, since a finished one would answer for the old code.
          code=0
          adaptive run study.toml --baseline "$baseline" --margin "$MARGIN" \
            --journal "gate/$GITHUB_SHA.db" --summary gate/summary.md || code=$?
          if [ -f gate/summary.md ]; then cat gate/summary.md >> "$GITHUB_STEP_SUMMARY"; fi
          if [ "$code" = 0 ]; then cp "gate/$GITHUB_SHA.db" passed.db; fi
          exit "$code" # 0 is a pass, 4 a regression, 3 undecided and 1 an error
      - name: Keep the passing journal as the next baseline
        if: github.event_name == 'push'
        uses: actions/cache/save@v6
        with:
          path: passed.db
          key: ${{ steps.baseline.outputs.cache-primary-key }}
      - uses: actions/upload-artifact@v7 # the journal holds every paid trial
        if: always()
        with:
          name: gate
          path: gate/
