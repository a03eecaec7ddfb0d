# Copy to .github/workflows/, beside sums.yaml at the repository's root.
# The repository's variables: MCP_URL, and OCARINA_RELEASE, the URL of a release's files.
name: load
on: workflow_dispatch
permissions:
  contents: read
env:
  MCP_URL: ${{ vars.MCP_URL }}
  OCARINA_RELEASE: ${{ vars.OCARINA_RELEASE }}
defaults:
  run:
    shell: bash
jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      start: ${{ steps.time.outputs.start }}
    steps:
      - id: time
        name: Leave the runners two minutes to come up
        run: echo "start=$(($(date +%s) + 120))" >> "$GITHUB_OUTPUT"

  shard:
    needs: plan
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
      - name: Install Ocarina
        run: curl -fsSL "$OCARINA_RELEASE/install.sh" | sh -s -- --from "$OCARINA_RELEASE" --to /usr/local/bin
      - id: load
        name: Make this share of the load
        env:
          SHARD: ${{ matrix.shard }}
          START_AT: ${{ needs.plan.outputs.start }}
        # Exit 1 is about this shard alone. The verdict is merge's.
        run: |
          ocarina load sums.yaml --vus 40 --duration 1m --threshold 'p95<500ms' --threshold 'error_rate<1%' \
            --shard "$SHARD/4" --start-at "$START_AT" --report "json=shard-$SHARD.json" || [ $? = 1 ]
      - uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  merge:
    needs: shard
    runs-on: ubuntu-latest
    steps:
      - name: Install Ocarina
        run: curl -fsSL "$OCARINA_RELEASE/install.sh" | sh -s -- --from "$OCARINA_RELEASE" --to /usr/local/bin
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          merge-multiple: true
      - id: merge
        name: Join the shards
        run: ocarina merge shard-*.json --report html=load.html --report "markdown=$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: load-report
          path: load.html
