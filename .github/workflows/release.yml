name: Release

# A tag publishes. A run by hand builds and tests only.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: The tag is the version in deno.json
        if: github.ref_type == 'tag'
        run: |
          version=v$(jq -r .version deno.json)
          [ "$GITHUB_REF_NAME" = "$version" ] || { echo "::error::deno.json says $version"; exit 1; }
      - uses: ./.github/actions/setup
      - run: deno task static
      - run: deno task release --url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases"
      - uses: actions/upload-artifact@v6
        with:
          name: release
          path: dist/release
          compression-level: 0
          if-no-files-found: error

  test:
    name: test on ${{ matrix.os }}
    needs: build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v7
        with:
          name: release
          path: dist/release
      - name: Install the files that will be published, where the tests look for the binary
        run: deno install --quiet && sh dist/release/install.sh --from dist/release --to dist
      - name: Run the npm package and the wheel
        run: |
          version=$(jq -r .version deno.json)
          target=$(node -p 'process.platform.replace("win32", "windows") + "-" + process.arch')
          cp -R dist/release "$RUNNER_TEMP/packages" && cd "$RUNNER_TEMP/packages"
          npm install --offline --ignore-scripts "./ocarina-mcp-$version.tgz" "./ocarina-mcp-$target-$version.tgz"
          npx --no -- ocarina --version
          python3 -m pip install --no-index --pre --find-links . --target wheel ocarina-mcp
          wheel/bin/ocarina --version
      - name: Build the container file on Debian and on Alpine, and run the musl binary
        if: runner.os == 'Linux'
        run: |
          for base in node:22-slim node:22-alpine; do
            docker build --build-arg "BASE=$base" --tag ocarina dist/release
            docker run --rm --init --volume "$PWD:/work" ocarina play examples/hello.yaml
          done
      - if: runner.os != 'Windows'
        run: deno test -A --no-check --parallel tests/*_test.ts tests/*/*_test.ts
      # The other files use sh, signals, ulimit or file modes, or compare output that has "/" in its paths.
      - if: runner.os == 'Windows'
        run: >-
          deno test -A --no-check --parallel
          tests/cli/command_line_test.ts tests/play/npm_servers_test.ts tests/check/faults_test.ts tests/report/traces_test.ts
          tests/mcp/data_test.ts tests/mcp/http_test.ts tests/mcp/revisions_test.ts

  compile:
    name: test the build of deno compile
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: deno install --quiet && deno task compile
      - run: OCARINA_BINARY=$PWD/dist/ocarina-deno deno test -A --no-check --parallel tests/*_test.ts tests/*/*_test.ts

  publish:
    if: github.event_name == 'push'
    needs: [test, compile]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: release
          path: release
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" release/* --verify-tag --generate-notes --prerelease="$PRERELEASE"

  # Both registries trust this workflow by its identity, so it holds no token.
  npm:
    needs: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/download-artifact@v7
        with:
          name: release
      - name: Publish the binaries, and then the package that depends on them
        env:
          TAG: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
        run: |
          version=${GITHUB_REF_NAME#v}
          for file in ocarina-mcp-*-"$version".tgz "ocarina-mcp-$version.tgz"; do
            # A job that is run again goes on where it stopped.
            published=$(npm view "${file%-"$version".tgz}@$version" version 2>/dev/null || true)
            [ -n "$published" ] || npm publish "./$file" --tag "$TAG"
          done

  pypi:
    needs: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: release
      - run: mkdir dist && mv ./*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true
