name: End to end

on:
  pull_request:
  workflow_dispatch:
    inputs:
      model:
        description: The model lane's GGUF file on Hugging Face, as OWNER/REPOSITORY/FILE.gguf
        # This download has never succeeded, so the file's name is unconfirmed.
        default: ggml-org/Qwen3-1.7B-GGUF/Qwen3-1.7B-Q4_K_M.gguf
      context:
        description: Its context, in tokens
        default: "32768"

permissions:
  contents: read

concurrency:
  group: e2e-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lane:
    name: ${{ matrix.lane }}
    strategy:
      fail-fast: false
      matrix:
        lane: [interop, conformance, databases, model, oauth, release]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The lanes install Debian's packages, as root. --init reaps orphans; SYS_ADMIN allows a network namespace.
    container:
      image: buildpack-deps:bookworm
      options: --init ${{ matrix.lane == 'release' && '--cap-add SYS_ADMIN' || '' }}
    defaults:
      run:
        shell: bash
    env:
      NO_COLOR: "1"
      LANE: ${{ matrix.lane }}
      E2E_MODEL: ${{ inputs.model || 'ggml-org/Qwen3-1.7B-GGUF/Qwen3-1.7B-Q4_K_M.gguf' }}
      E2E_MODEL_CONTEXT: ${{ inputs.context || '32768' }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          apt-get update && apt-get install --yes --no-install-recommends python3-venv
      - if: matrix.lane == 'databases'
        run: apt-get install --yes --no-install-recommends default-jdk-headless maven
      - if: matrix.lane == 'interop' || matrix.lane == 'conformance'
        uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v5
        with:
          path: .cache
          key: e2e-${{ matrix.lane }}-${{ env.E2E_MODEL }}-${{ hashFiles('tests/e2e/**') }}
          restore-keys: e2e-${{ matrix.lane }}-
      - run: mkdir -p dist && deno task e2e "$LANE" 2>&1 | tee dist/e2e-output.log
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: e2e-${{ matrix.lane }}
          path: dist/e2e-*
          retention-days: 14
