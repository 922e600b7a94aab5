#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that a job lacks: dependencies.sh [--list] build|test|lint
# With --list it only names all that the job needs.
set -euo pipefail

installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }
available() { [[ -n $(apt-cache madison "$1" 2>/dev/null) ]]; }

# The LLVM to use: the first of these that is installed, or else that the distribution has.
llvm_version() {
    local test version
    for test in installed available; do
        for version in 19 20 21 22 18 17; do
            if "$test" "libclang-$version-dev"; then
                echo "$version"
                return
            fi
        done
    done
    echo 19
}

gcc_version() {
    if command -v gcc >/dev/null; then
        gcc -dumpversion | cut -d. -f1
    else
        apt-cache depends gcc 2>/dev/null | sed -n 's/.*Depends: gcc-\([0-9]*\)$/\1/p' | head -n 1
    fi
}

wanted() {
    local llvm
    llvm=$(llvm_version)
    echo gcc g++ make cmake pkgconf scdoc "gcc-$(gcc_version)-offload-nvptx" \
        "libclang-$llvm-dev" libdw-dev uthash-dev
    [[ $1 == build ]] && return
    echo libcmocka-dev bats git file dpkg-dev xz-utils ninja-build graphviz valgrind \
        libopenmpi-dev openmpi-bin "clang-$llvm" "clang-tools-$llvm" "libomp-$llvm-dev"
    [[ $1 == test ]] && return
    echo clang-format clang-tidy shellcheck
}

missing() {
    local package
    for package in $(wanted "$1"); do
        installed "$package" || echo "$package"
    done
}

list=false
if [[ ${1-} == --list ]]; then
    list=true
    shift
fi
job=${1-}
if [[ ! $job =~ ^(build|test|lint)$ ]]; then
    echo "usage: $0 [--list] build|test|lint" >&2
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
mapfile -t packages < <(missing "$job")
((${#packages[@]})) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
echo "Installing what is missing, with apt-get: ${packages[*]}"
if "${as_root[@]}" apt-get update -qq; then
    # Fresh lists can change which versions there are, and not every processor has every package.
    packages=()
    for package in $(missing "$job"); do
        if available "$package"; then
            packages+=("$package")
        else
            echo "There is no package $package here; what needs it is left out."
        fi
    done
fi
if ! "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${packages[@]}" >/dev/null; then
    echo "They could not be installed, so what needs them is left out. To add it, run as root:"
    echo "    apt-get install ${packages[*]}"
fi
