# shellcheck shell=bash
# What the scripts share. Progress goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tilewright
# Debian's Python packages are invisible to any other python3 on PATH.
# shellcheck disable=SC2034
python=/usr/bin/python3

say() { echo "==> $*" >&2; }

fail() {
  echo "error: $*" >&2
  exit 1
}

# Prints the packages of packages.txt, from the top to the end of section $1.
packages_through() {
  awk -v last="# $1" '$0 == last { seen = 1 } seen && !NF { exit } NF && !/^#/' \
    "$root/scripts/packages.txt"
}

# Installs whatever is missing of the packages through section $1.
install_packages() {
  local wanted missing=() package sudo=()
  mapfile -t wanted < <(packages_through "$1")
  if ! command -v apt-get >/dev/null; then
    command -v clang++-22 cmake ninja flatc mlir-tblgen-22 | awk 'END { exit NR != 5 }' ||
      fail "this system has no apt. Install its equivalents of: ${wanted[*]}"
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
    sudo=(sudo)
  fi
  say "Installing with apt: ${missing[*]}"
  local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq) line
  "${apt[@]}" update >&2 || say "apt-get update failed; trying the lists at hand"
  # The suite stays, as later installs must match the libraries that came from it.
  if [[ -z $(apt-cache madison clang-22) ]] && line=$(security_source); then
    say "LLVM 22 is in Debian's security suite. Adding to $security_list: $line"
    "${sudo[@]}" tee "$security_list" <<<"$line" >/dev/null
    "${apt[@]}" update >&2 || true
  fi
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 ||
    fail "apt could not install: ${missing[*]}." \
      "These are Debian 12's names, and LLVM 22 needs its bookworm-security suite."
}

# A minimal Debian 12 lacks that suite. This prints its source on the same mirror.
security_list=/etc/apt/sources.list.d/bookworm-security.list
security_source() {
  local mirror
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
  [[ $mirror ]] && echo "deb ${mirror%/}-security bookworm-security main"
}

find_conda() { type -P micromamba mamba conda | head -n 1 || true; }

# Creates the conda environment $1 with the packages that follow.
conda_create() {
  local prefix=$1 conda
  shift
  conda=$(find_conda)
  [[ $conda ]] || fail "installing $* needs micromamba or conda on PATH." \
    "See https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  say "Installing from conda-forge into $prefix: $*"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@" >&2
}

# Configures build/ with the preset $1, unless it is configured already.
configure() {
  [[ -e $root/build/build.ninja ]] || (cd "$root" && cmake --preset "$@" --log-level=WARNING >&2)
}

# Builds the given targets, or everything.
build() {
  configure release
  say "Building"
  cmake --build "$root/build" --parallel "$(nproc)" ${1:+--target "$@"} >&2
}

# Builds the targets that follow, or everything, in the preset $1's own folder.
build_preset() {
  local preset=$1
  shift
  [[ -e $root/build-$preset/build.ninja ]] ||
    (cd "$root" && cmake --preset "$preset" --log-level=WARNING >&2)
  cmake --build "$root/build-$preset" --parallel "$(nproc)" ${1:+--target "$@"} >&2
}
