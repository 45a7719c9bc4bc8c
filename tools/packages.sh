# shellcheck shell=bash disable=SC2034
# Debian 12's packages, by what they are needed for.

BUILD_PACKAGES=(
  g++ cmake ninja-build llvm-19-dev liblldb-19-dev libcli11-dev libfmt-dev libexpected-dev
  liblzma-dev libzstd-dev zlib1g-dev libcurl4-openssl-dev libmspack-dev libdebuginfod-dev
)
WINE_PACKAGES=(wine wine64 wine64-preloader g++-mingw-w64-x86-64-posix gdb lldb-19)
TEST_PACKAGES=(
  libboost-test-dev nlohmann-json3-dev python3 procps xz-utils zstd debuginfod gcab openssl
  wine32:i386 wine32-preloader:i386 g++-mingw-w64-i686-posix
  clang-19 lld-19 llvm-19 mold dwz systemtap-sdt-dev libc6-dbg libc6-dev-i386 lib32gcc-12-dev
  gcc-arm-linux-gnueabihf libc6-dev-armhf-cross libasan8-armhf-cross
  gcc-aarch64-linux-gnu libc6-dev-arm64-cross
  linux-perf libclang-rt-19-dev liblldb-14 zsh fish groff-base dpkg-dev
)
LINT_PACKAGES=(
  git clang-19 clang-format-19 clang-tidy-19 flake8 mypy shellcheck libboost-test-dev nlohmann-json3-dev
)

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
  local package missing=()
  for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing these Debian packages: ${missing[*]}"
  if [[ ${missing[*]} == *:i386* ]]; then
    echo "That enables the i386 architecture."
    as_root dpkg --add-architecture i386
  fi
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# windows_python FOLDER: prints where conda-forge's Python 3.12 for Windows is, which has a PDB by MSVC.
# Installing rewrites paths inside the PDB, so it is read from the package cache.
windows_python() {
  local packages=$1/mamba/pkgs
  if [ -z "$(find "$packages" -name python312.pdb -print -quit 2>/dev/null)" ]; then
    if ! command -v micromamba >/dev/null; then
      echo "micromamba is needed to fetch Python for Windows; install micromamba and run this again" >&2
      return 1
    fi
    CONDA_PKGS_DIRS=$packages micromamba create --quiet --yes --root-prefix "$1/mamba" --name python \
      --platform win-64 --no-deps --channel conda-forge python=3.12 >&2
  fi
  find "$packages" -name python312.pdb -printf '%h' -quit
}
