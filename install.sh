#!/bin/sh
# Installs Ocarina. All is in functions that the last line calls, so a copy that was cut short does nothing.
set -eu

# `deno task release --url` fills these in.
published_at='' published_version=''

usage() {
  cat <<'END'
Installs Ocarina. It needs no root and asks nothing.

Usage: sh install.sh [--from SOURCE] [--version V] [--to DIR]

  --from SOURCE  A URL that ends in /releases, as on GitHub; the URL or the folder of
                 one release's files; or a git URL or clone, which is built with Node
  --version V    A version such as 1.2.3, or latest
  --to DIR       Where the binary goes (~/.local/bin)
END
}

# Prints a line to stderr, without the credentials of a URL.
say() { printf '%s\n' "$*" | sed 's|://[^/ ]*@|://***@|g' >&2; }

fail() {
  say "install.sh: $1"
  say "Nothing was installed."
  exit "${2:-1}"
}

has() { command -v "$1" >/dev/null 2>&1; }

need() { has "$1" || fail "$1 is needed $2, and is not on PATH"; }

read_flags() {
  from='' version='' to=''
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) usage && exit 0 ;;
      --from=* | --version=* | --to=*) flag=${1%%=*} value=${1#*=} ;;
      --from | --version | --to) flag=$1 value=${2-} && [ $# -gt 1 ] && shift ;;
      *) fail "unknown argument $1; the flags are --from, --version and --to" 2 ;;
    esac
    [ -n "$value" ] || fail "$flag needs a value" 2
    case $flag in
      --from) from=$value ;;
      --version) version=$value ;;
      --to) to=$value ;;
    esac
    shift
  done

  if [ -z "$from" ] && [ -n "$published_at" ]; then
    from=$published_at version=${version:-$published_version}
  elif [ -z "$from" ] && [ -f "$0" ] && [ -f "$(dirname "$0")/SHA256SUMS" ]; then
    from=$(dirname "$0")
  fi
  [ -n "$from" ] || fail "this copy names no release; give --from a release's URL, a folder of release files or a git URL" 2
  case $version in
    '' | latest) version='' ;;
    *[!0-9A-Za-z.+-]* | [!0-9v]* | v | v[!0-9]*) fail "--version takes a version such as 1.2.3, or latest, not \"$version\"" 2 ;;
    *) version=${version#v} ;;
  esac
  [ -n "$to" ] || [ -n "${HOME-}" ] || fail "HOME is not set; give --to a folder" 2
  to=${to:-$HOME/.local/bin}
  case $to in
    \~/*) to=$HOME/${to#\~/} ;;
    /* | [A-Za-z]:*) ;;
    *) to=$PWD/$to ;;
  esac
}

find_platform() {
  system=$(uname -s) machine=$(uname -m) binary=ocarina
  # A system with glibc may have musl's loader too, so that file would not tell.
  case $(ldd --version 2>&1 || true) in
    musl*) libc=-musl ;;
    *) libc='' ;;
  esac
  case $system/$machine in
    Linux/x86_64 | Linux/amd64) archive=ocarina-linux-x64$libc.tar.gz ;;
    Linux/aarch64 | Linux/arm64) archive=ocarina-linux-arm64$libc.tar.gz ;;
    Darwin/x86_64) archive=ocarina-darwin-x64.tar.gz ;;
    Darwin/arm64) archive=ocarina-darwin-arm64.tar.gz ;;
    MINGW*/x86_64 | MSYS*/x86_64 | CYGWIN*/x86_64) archive=ocarina-windows-x64.zip binary=ocarina.exe ;;
    *) fail "there is no build for $system on $machine; there are builds for Linux and macOS (x64, arm64) and Windows (x64)" ;;
  esac
}

clean_up() {
  rm -rf "$work"
  [ -z "$made_folder" ] || rmdir "$to" 2>/dev/null || true
}

# The work is done inside the destination: the last move is then atomic, and /tmp may be small or noexec.
make_work_folder() {
  work='' made_folder=''
  trap clean_up EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM
  [ -d "$to" ] || made_folder=yes
  { mkdir -p "$to" && work=$(mktemp -d "$to/.ocarina-install.XXXXXX"); } || fail "cannot write to $to; give --to another folder"
  [ ! -d "$to/$binary" ] || fail "$to/$binary is a folder"
}

download() {
  if has curl; then
    case $1 in
      https://*) redirects='=https' ;;
      *) redirects='=http,https' ;;
    esac
    curl --fail --silent --show-error --location --globoff --proto-redir "$redirects" --retry 2 \
      --connect-timeout 30 --speed-limit 1 --speed-time 60 --output "$2" "$1"
  else
    need wget "(or curl) to download a release"
    wget -q -t 3 -T 60 -O "$2" "$1"
  fi
}

checksum_of() {
  if has sha256sum; then
    sha256sum
  elif has shasum; then
    shasum -a 256
  else
    need openssl "(or sha256sum or shasum) to check the archive"
    openssl dgst -sha256 -r
  fi <"$1"
}

# Checks the archive in the folder $1 against the SHA256SUMS beside it, and takes the binary out.
unpack() {
  expected=$(LC_ALL=C tr -d '\r*\357\273\277' <"$1/SHA256SUMS" | while read -r sum name || [ -n "$sum" ]; do
    [ "$name" != "$archive" ] || printf '%s\n' "$sum" | tr A-F a-f
  done)
  [ -n "$expected" ] || fail "SHA256SUMS in $from has no line for $archive"
  actual=$(checksum_of "$1/$archive") || exit 1
  [ "${actual%% *}" = "$expected" ] ||
    fail "wrong checksum: $archive is damaged or cut short. It has ${actual%% *}, and SHA256SUMS has $expected"
  case $archive in
    *.zip) need unzip "to unpack $archive" && unzip -q "$1/$archive" "$binary" -d "$work" ;;
    *) need tar "to unpack $archive" && (cd "$work" && tar -xzof - "$binary") <"$1/$archive" ;;
  esac || fail "cannot unpack $archive into $to"
}

from_folder() {
  for file in SHA256SUMS "$archive"; do
    [ -f "$from/$file" ] || fail "$from has no $file"
  done
  unpack "$from"
}

from_url() {
  case ${from%/} in
    */releases) if [ -n "$version" ]; then base=${from%/}/download/v$version; else base=${from%/}/latest/download; fi ;;
    */releases/tag/*) base=${from%/tag/*}/download/${from##*/tag/} ;;
    *) base=$from ;;
  esac
  base=${base%/}
  download "$base/SHA256SUMS" "$work/SHA256SUMS" ||
    fail "cannot download $base/SHA256SUMS (a git URL must end in .git)"
  say "Downloading $base/$archive"
  download "$base/$archive" "$work/$archive" || fail "the download of $base/$archive failed or was cut short"
  unpack "$work"
}

from_git() {
  need git "to install from $from"
  need npx "(a part of Node) to build from $from"
  say "Building $from"
  GIT_TERMINAL_PROMPT=0 git -c advice.detachedHead=false clone --quiet ${version:+--branch "v$version"} \
    -- "${from#git+}" "$work/source" </dev/null || fail "cannot clone $from${version:+ at the tag v$version}"
  (cd "$work/source" && npx -y deno@2.9.6 task --quiet build) </dev/null >&2 || fail "the build of $from failed"
  mv "$work/source/dist/$binary" "$work/$binary"
}

# Runs the new binary before it replaces the old one.
put_in_place() {
  chmod 755 "$work/$binary"
  installed=$("$work/$binary" --version </dev/null) ||
    fail "the binary does not run here; it needs a folder that allows programs${libc:+, and libstdc++ (on Alpine: apk add libstdc++)}"
  [ -z "$version" ] || [ "$installed" = "ocarina $version" ] || fail "$from has $installed, not $version"
  mv -f "$work/$binary" "$to/$binary" || fail "cannot replace $to/$binary"
  printf 'Installed %s as %s\n' "$installed" "$to/$binary"
  case :$PATH: in
    *:"${to%/}":* | *:"${to%/}/":*)
      first=$(command -v "$binary")
      cmp -s "$first" "$to/$binary" || say "Another ocarina comes first on PATH: $first"
      ;;
    *) say "That folder is not on PATH. To add it: export PATH=\"$to:\$PATH\"" ;;
  esac
}

main() {
  read_flags "$@"
  find_platform
  make_work_folder
  if [ -d "$from" ]; then
    if [ ! -f "$from/SHA256SUMS" ] && { [ -e "$from/.git" ] || [ -f "$from/HEAD" ]; }; then from_git; else from_folder; fi
  else
    case ${from%/} in
      *.git | git+* | git://* | ssh://* | file://*) from_git ;;
      http://* | https://*) from_url ;;
      *@*:*) from_git ;;
      *) fail "$from is not a folder, a release's URL or a git URL" 2 ;;
    esac
  fi
  put_in_place
}

{ main "$@"; }
