#!/bin/bash
# Installs the NVIDIA platform, and builds against it with nothing but pkg-config's flags. Nothing is run.
set -euo pipefail
build=$1
sources=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

meson install -C "$build" --no-rebuild --quiet --destdir "$work"
package=$(find "$work" -name hip-nvidia.pc)
prefix=$work$(pkg-config --variable=prefix "$package")

ask() {
    pkg-config --define-variable=prefix="$prefix" "$1" "$package"
}

read -ra cflags < <(ask --cflags)
read -ra libs < <(ask --libs)
read -ra hipflags < <(ask --variable=hipflags)
host_flags=(-Wall -Wextra -Werror "${cflags[@]}")

cc -std=c11 -pedantic "${host_flags[@]}" "$sources/host_only.c" "${libs[@]}" -o "$work/c"
c++ -x c++ "${host_flags[@]}" "$sources/host_only.c" "${libs[@]}" -o "$work/c++"
if readelf -d "$work/c" | grep -E 'NEEDED.*hip'; then
    echo "a program for NVIDIA must not need a library of ours" >&2
    exit 1
fi

# No platform is named here, so the compiler decides.
"$(ask --variable=hipcxx)" "${hipflags[@]}" -c "$sources/../../examples/module_kernel.hip" -o "$work/kernel.o"

if cc -fsyntax-only -D__HIP_PLATFORM_HCC__ "${cflags[@]}" "$sources/host_only.c" 2>"$work/errors"; then
    echo "naming both platforms must not compile" >&2
    exit 1
fi
grep -q 'Both HIP platforms' "$work/errors"
