# shellcheck shell=bash
# Paths and small functions that the scripts share.

REPOSITORY=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
CACHE=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/kuberhealthy
KH_TOOLS=$(realpath -m "${KH_TOOLS:-$CACHE/tools}")
KH_CLUSTER=$(realpath -m "${KH_CLUSTER:-/var/tmp/kuberhealthy-demo}")
export REPOSITORY KH_TOOLS KH_CLUSTER

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

is_root() { [ "$(id -u)" = 0 ]; }

# Prints the comment at the top of the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
}

# as_root REASON COMMAND...: runs the command as root, saying why if that takes sudo.
as_root() {
  local reason=$1 name settings=()
  shift
  if is_root; then
    "$@"
    return
  fi
  has sudo || die "root is needed $reason, and sudo is not installed: run this as root"
  say "Using sudo $reason"
  for name in "${!KH_@}"; do settings+=("$name=${!name}"); done
  sudo env "${settings[@]}" "$@"
}

# become_root REASON ARGUMENTS...: unless this is root, runs the script again as root and ends with its status.
become_root() {
  is_root && return
  as_root "$1" "$0" "${@:2}"
  exit
}

# wait_until SECONDS COMMAND...: retries the command quietly, and fails if it has not succeeded in time.
wait_until() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || return 1
    sleep 0.3
  done
}

# The processor's name in Go releases and in container images.
go_architecture() { uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/'; }

# processor_of ARCHITECTURE: its name for compilers and for qemu.
processor_of() { sed 's/amd64/x86_64/; s/arm64/aarch64/' <<<"$1"; }

is_listening() { [ -n "$(ss --no-header --listening --tcp "sport = :$1")" ]; }

# shellcheck disable=SC2016 # apt's own placeholder
debian_mirror() { apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p; }
