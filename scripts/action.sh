#!/bin/sh
# The GitHub Action: installs Ocarina, plays the rondos and adds the Markdown report to the job's summary.
# The inputs come through the environment, and are never evaluated.
set -eu

fail() {
  printf '::error title=Ocarina::%s\n' "$1"
  exit 2
}

# On Windows the runner's paths have backslashes and a drive.
native() { if command -v cygpath >/dev/null 2>&1; then cygpath "$@"; else printf '%s\n' "$2"; fi; }

# Splits the input into "$@". A word that starts with a quote runs to the next one. Others may be patterns: *.yaml.
rest=${OCARINA_INPUT_RONDO-}
set --
if [ -e "$rest" ]; then
  set -- "$rest"
  rest=''
fi
while rest=${rest#"${rest%%[![:space:]]*}"} && [ -n "$rest" ]; do
  case $rest in
    \"* | \'*)
      quote=${rest%"${rest#?}"} rest=${rest#?}
      word=${rest%%"$quote"*}
      [ "$word" != "$rest" ] || fail "the input \"rondo\" opens a quote and does not close it"
      set -- "$@" "$word"
      rest=${rest#"$word$quote"}
      ;;
    *)
      word=${rest%%[[:space:]]*}
      # shellcheck disable=SC2086
      set -- "$@" $word
      rest=${rest#"$word"}
      ;;
  esac
done
[ $# -gt 0 ] || fail "the input \"rondo\" is empty; give it a rondo or a folder of rondos"

from=${OCARINA_INPUT_FROM-}
if [ -z "$from" ]; then
  [ -n "${OCARINA_ACTION_REPOSITORY-}" ] || fail "an action that is used by its path has no releases; set the input \"from\""
  from=$GITHUB_SERVER_URL/$OCARINA_ACTION_REPOSITORY/releases
fi

work=$(mktemp -d "$(native -u "$RUNNER_TEMP")/ocarina.XXXXXX")
PATH=$work/bin:$PATH
sh "$(dirname "$0")/../install.sh" --from "$from" --version "${OCARINA_INPUT_VERSION:-latest}" --to "$work/bin"
native -w "$work/bin" >>"$GITHUB_PATH"

status=0
ocarina play --report "markdown=$(native -m "$work/summary.md")" "$@" || status=$?
[ ! -f "$work/summary.md" ] || cat "$work/summary.md" >>"$GITHUB_STEP_SUMMARY"
exit "$status"
