# shellcheck shell=bash
# What scripts/test and scripts/e2e share. Source it from the root of the workspace.

mkdir -p "${ARGUS_TOOLS:=.tools}"
ARGUS_TOOLS=$(cd "$ARGUS_TOOLS" && pwd -P)
export ARGUS_TOOLS
export CARGO_HOME=${CARGO_HOME:-$HOME/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}

test_home=$(mktemp -d)
trap 'rm -rf "$test_home"' EXIT

# Everything that needs the network happens here, with the caller's proxy and certificates.
prepare() {
  scripts/install-tools "$@" || echo "Going on: what needs a missing tool is skipped, or fails under CI=true." >&2
  cargo fetch --locked
}

# Runs a command apart from this machine's credentials and settings. Builds go through it too:
# cargo builds again when certain variables differ.
isolated() {
  local name kept=()
  for name in $(compgen -e); do
    case $name in
      *TOKEN* | CARGO_REGISTRY_*) ;;
      PATH | TMPDIR | TERM | CI | ARGUS_TOOLS | ARGUS_CONTRACTS | CARGO_* | RUST* | CC | CFLAGS)
        kept+=("$name=${!name}")
        ;;
    esac
  done
  env -i "${kept[@]}" HOME="$test_home" AWS_EC2_METADATA_DISABLED=true \
    AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test "$@"
}
