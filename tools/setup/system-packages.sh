#!/usr/bin/env bash
# Installs the programs that the tests need, and with --benchmarks those that the benchmarks need too, and says so first.
set -euo pipefail

packages=(
  clang-14 llvm-14 lld-14 clang-19 llvm-19 lld-19 clang-22 llvm-22 lld-22
  libclang-rt-14-dev libclang-rt-19-dev libclang-rt-22-dev
  g++ gcc-aarch64-linux-gnu make openssl cmake ninja-build ccache git bsdutils
  csmith libcsmith-dev googletest nlohmann-json3-dev libfmt-dev libstb-dev duktape-dev
  qemu-user qemu-system-arm libstdc++-12-dev-arm64-cross libstdc++-12-dev-armhf-cross
  gdb lldb-19 nginx-light redis-server chromium firefox-esr
)

# Debian has no S3 server.
programs=$(dirname "$0")/../../build/programs
if [[ -x $programs/bin/weed ]]; then :
elif command -v micromamba > /dev/null; then
  echo "The tests need SeaweedFS, which will now be installed from conda-forge into build/programs."
  micromamba create -y -q -p "$(realpath -m "$programs")" -c conda-forge seaweedfs
else
  echo "Without micromamba, SeaweedFS cannot be installed, so the S3 tests will be skipped." >&2
fi

[[ ${1-} != --benchmarks ]] || packages+=(meson patch pkg-config libfreetype-dev libfontconfig-dev libjpeg-dev)

if ! command -v apt-get > /dev/null; then
  echo "This script needs Debian's apt. Install the equivalents of these packages, then run 'npm test':" >&2
  echo "  ${packages[*]}" >&2
  exit 1
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] || missing+=("$package")
done
[[ ${#missing[@]} -gt 0 ]] || exit 0

as_root=()
[[ $EUID -eq 0 ]] || as_root=(sudo)
echo "The tests need these system packages, which will now be installed with ${as_root[*]:+sudo }apt-get:"
echo "  ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" > /dev/null
