#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that a job lacks: dependencies.sh [--list] JOB
# The jobs are build, package, test and lint, and each needs what those before it do.
# With --list it only names all that the job needs.
# It never removes a package. One that would displace what the user has is done without.
set -euo pipefail
export LC_ALL=C
readonly LLVM=19

installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

gcc_version() {
    if command -v gcc >/dev/null; then
        gcc -dumpversion | cut -d. -f1
    else
        apt-cache depends gcc 2>/dev/null | sed -n 's/.*Depends: gcc-\([0-9]*\)$/\1/p' | head -n 1
    fi
}

# The most needed come first, so that they win a conflict.
wanted() {
    echo gcc g++ make cmake "clang-$LLVM" "libclang-$LLVM-dev" "llvm-$LLVM-dev" libdw-dev uthash-dev scdoc
    [[ $1 == build ]] && return
    echo file dpkg-dev
    [[ $1 == package ]] && return
    echo libcmocka-dev bats pkgconf git xz-utils ninja-build graphviz valgrind \
        libjemalloc-dev libmimalloc-dev libtcmalloc-minimal4 \
        "gcc-$(gcc_version)-offload-nvptx" "clang-tools-$LLVM" "libomp-$LLVM-dev"
    # Headers that kernels must get along with.
    echo libeigen3-dev libcli11-dev libcereal-dev libcxxopts-dev doctest-dev libfmt-dev libglm-dev \
        libmsgsl-dev nlohmann-json3-dev librange-v3-dev rapidjson-dev libtoml11-dev
    # Installing Open MPI would take the name mpicc from another MPI.
    if $list || ! command -v mpicc >/dev/null; then echo libopenmpi-dev openmpi-bin; fi
    [[ $1 == test ]] && return
    echo clang-format clang-tidy shellcheck
}

# Asks apt, with no change to the machine, what installing the packages would do: sets `plan`.
simulate() { plan=$(apt-get install --simulate --no-install-recommends "$@" 2>/dev/null); }
planned() { sed -n "s/^$1/\1/p" <<<"$plan" | paste -sd ' '; }
would() { [[ $plan == *$'\n'"$1 "* ]]; }
removals() { planned 'Remv \([^ ]*\).*'; }
upgrades() { planned 'Inst \([^ ]*\) \[.*'; }

# Sorts what the job lacks into `packages` to install, `unknown` ones, and notes on `conflicts`.
choose() {
    local package lacking=()
    packages=() unknown=() conflicts=()
    for package in $(wanted "$job"); do
        installed "$package" || lacking+=("$package")
    done
    ((${#lacking[@]})) || return 0
    if simulate "${lacking[@]}" && ! would Remv && would Inst; then
        packages=("${lacking[@]}")
        return
    fi
    for package in "${lacking[@]}"; do
        if ! simulate "${packages[@]}" "$package"; then
            unknown+=("$package")
        elif would Remv; then
            conflicts+=("Doing without $package: installing it would remove $(removals).")
        elif would Inst; then # else an installed package stands in for it
            packages+=("$package")
        fi
    done
}

list=false
if [[ ${1-} == --list ]]; then
    list=true
    shift
fi
job=${1-}
if [[ ! $job =~ ^(build|package|test|lint)$ ]]; then
    echo "usage: $0 [--list] build|package|test|lint" >&2
    exit 2
fi
if $list; then
    wanted "$job"
    exit
fi
if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed; docs/install.md lists what is needed."
    exit
fi

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")

choose
if ((${#packages[@]} + ${#unknown[@]})); then
    echo "Some packages are missing; asking apt-get for them."
    # Old lists name versions that are gone, and a bare machine has no lists.
    if "${as_root[@]}" apt-get update -qq; then choose; fi
fi
for note in "${conflicts[@]}"; do echo "$note"; done
((${#unknown[@]} == 0)) || echo "Doing without what apt-get cannot install here: ${unknown[*]}."
((${#packages[@]})) || exit 0

echo "Installing ${packages[*]}"
simulate "${packages[@]}"
[[ -z $(upgrades) ]] || echo "They need newer versions of $(upgrades)"
if ! "${as_root[@]}" apt-get install -qq -y --no-remove --no-install-recommends "${packages[@]}" >/dev/null; then
    echo "They could not be installed, so what needs them is left out. To add it, run as root:"
    echo "    apt-get install ${packages[*]}"
fi
