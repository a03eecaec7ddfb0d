name: Set up
description: Node and Deno, which are all that the tasks need.
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v6
      with:
        node-version: 20
    - shell: bash
      run: npm install --global deno@2.9.6
