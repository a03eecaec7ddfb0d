name: Ocarina
description: Plays rondos against MCP servers, and writes the result to the job's summary.
branding:
  icon: music
  color: blue
inputs:
  rondo:
    description: >-
      Rondo files or folders, and any flags of "ocarina play", with spaces or line ends between them.
      Put quotes around a word that holds a space.
    required: true
  version:
    description: The version of Ocarina to install, such as 1.2.3.
    default: latest
  from:
    description: >-
      Where to install from: a release's URL, a folder of release files or a git URL.
      By default, the releases of this action's repository.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      run: sh "$GITHUB_ACTION_PATH/scripts/action.sh"
      env:
        OCARINA_INPUT_RONDO: ${{ inputs.rondo }}
        OCARINA_INPUT_VERSION: ${{ inputs.version }}
        OCARINA_INPUT_FROM: ${{ inputs.from }}
        OCARINA_ACTION_REPOSITORY: ${{ github.action_repository }}
