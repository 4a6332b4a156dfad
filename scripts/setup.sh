# What the other scripts share. Source it; it moves to the root of the checkout.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
python=$PWD/.deps/venv/bin/python
build_packages=(g++ cmake ninja-build ccache libsqlite3-dev zlib1g-dev nlohmann-json3-dev libfmt-dev
                libxxhash-dev libcli11-dev libeigen3-dev libjs-chart.js)
# Boost.PFR came with Boost 1.75. Debian 12's default is 1.74, but it also has 1.81.
if [[ ! -f ${BOOST_ROOT:-/usr}/include/boost/pfr/core.hpp && ! -f ${BOOST_ROOT:-/usr}/boost/pfr/core.hpp ]]; then
  if grep -qs '^12' /etc/debian_version; then build_packages+=(libboost1.81-dev); else build_packages+=(libboost-dev); fi
fi
test_packages=(libgtest-dev libgmock-dev libopenmpi-dev openmpi-bin git pkg-config make dpkg-dev file python3-dev)

say() { printf '==> %s\n' "$*" >&2; }
die() { say "$*"; exit 1; }

# Installs those of the Debian packages that are missing. Fails if it cannot.
try_packages() {
  if ! command -v apt-get >/dev/null; then
    say "There is no apt-get here. Make sure that your system's equivalents of these are installed: $*"
    return 0
  fi
  local missing=() name
  for name in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  say "Installing ${missing[*]}"
  # One unreachable source fails the update, and need not stop the installation.
  "${apt[@]}" update || true
  # Two versions of Boost's headers conflict, and the user's must not be removed without asking.
  "${apt[@]}" install -y --no-remove --no-install-recommends "${missing[@]}" >/dev/null && return 0
  say "That failed. As root, run: apt-get install ${missing[*]}"
  return 1
}

need_packages() { try_packages "$@" || exit 1; }

need_venv() {
  "$python" -m pip --version >/dev/null 2>&1 && return 0
  python3 -c 'import ensurepip' 2>/dev/null || need_packages python3 python3-venv
  need_packages ca-certificates
  python3 -m venv --clear .deps/venv
}

need_python_tools() {
  need_venv
  cmp -s scripts/requirements.txt .deps/venv/requirements.txt && return 0
  say "Installing the Python tools of scripts/requirements.txt into .deps/venv"
  "$python" -m pip install --quiet --requirement scripts/requirements.txt
  cp scripts/requirements.txt .deps/venv/requirements.txt
}

# The newest CUDA major version that this machine can run: 13 needs driver 580, and nothing before Turing.
usable_cuda_major() {
  local driver capability major=13
  while IFS=', ' read -r driver capability; do
    [[ $driver =~ ^[0-9]+\. && $capability =~ ^[0-9]+\.[0-9]$ ]] || continue
    ((${driver%%.*} >= 525)) || say "NVIDIA driver $driver is too old to tune with; CUDA 12 needs 525 or later"
    ((${driver%%.*} >= 580 && ${capability/./} >= 75)) || major=12
  done < <(nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null)
  echo "$major"
}

# is_cuda_root FOLDER MAJOR: whether it has NVRTC, of CUDA 12 up to MAJOR, with its headers.
is_cuda_root() {
  [[ -f $1/include/nvrtc.h && -f $1/include/cuda.h ]] || return 1
  local major
  major=$(awk '$1 == "#define" && $2 == "CUDA_VERSION" { print int($3 / 1000) }' "$1/include/cuda.h")
  ((major >= 12 && major <= $2)) || return 1
  compgen -G "$1/lib*/libnvrtc.so.$major" >/dev/null || compgen -G "$1/lib/*/libnvrtc.so.$major" >/dev/null
}

# fetch_cuda FOLDER MAJOR: lays NVIDIA's Python packages out as a toolkit.
fetch_cuda() {
  local wheels=('nvidia-cuda-'{nvrtc,runtime,cccl,crt}'==13.0.*')
  (($2 == 13)) || wheels=('nvidia-cuda-'{nvrtc,runtime,cccl,nvcc}'-cu12==12.9.*')
  need_venv
  say "No usable CUDA Toolkit was found. Installing ${wheels[*]} into $1"
  rm -rf "$1" "$1.part"
  "$python" -m pip install --quiet --no-deps --target "$1.part/wheels" "${wheels[@]}" || die "That failed"
  mkdir "$1.part/root"
  local part
  for part in "$1.part"/wheels/nvidia/*/{include,lib}; do
    [[ ! -d $part ]] || cp -a "$part" "$1.part/root"
  done
  mv "$1.part/root" "$1"
  rm -rf "$1.part"
}

# Sets cuda_root.
need_cuda() {
  local major
  major=$(usable_cuda_major)
  for cuda_root in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /opt/cuda /usr "$PWD/.deps/cuda$major"; do
    is_cuda_root "$cuda_root" "$major" && return 0
  done
  fetch_cuda "$cuda_root" "$major"
}

# configure PRESET FOLDER [CMAKE OPTION]...
configure() {
  local preset=$1 folder=$2 options=()
  shift 2
  need_cuda
  if [[ -f $folder/CMakeCache.txt ]]; then
    options+=(-G "$(sed -n 's/^CMAKE_GENERATOR:INTERNAL=//p' "$folder/CMakeCache.txt")")
  fi
  if command -v ccache >/dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  say "Configuring $folder/ with CUDA from $cuda_root"
  cmake --preset "$preset" --log-level=NOTICE "${options[@]}" "-DWARPTUNE_CUDA_INCLUDE_DIR=$cuda_root/include" "$@" >/dev/null
}

# build FOLDER [CMAKE OPTION]...
build() {
  say "Building $1/"
  # With relative paths in ccache's keys, the packaging tests' builds of other copies reuse this one's work.
  CCACHE_BASEDIR=$PWD cmake --build "$@" --parallel "$jobs"
}
