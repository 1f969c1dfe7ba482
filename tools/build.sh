# Sourced by the scripts that build libhip. They run in the root of the checkout.
# shellcheck shell=bash

step() {
    printf '\n== %s (at %d s)\n' "$1" "$SECONDS"
}

# configure FOLDER [OPTION of meson setup]...
# An existing folder is configured again, to find what tools/deps has installed since. Only a failure is shown.
configure() {
    local again=() output
    [ ! -e "$1/build.ninja" ] || again=(--reconfigure)
    output=$(meson setup "${again[@]}" "$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# build FOLDER [TARGET]...
build() {
    local quiet=()
    [ -t 1 ] || quiet=(--quiet)
    ninja "${quiet[@]}" -C "$@"
}

# Whether Meson will find an nvcc that the NVIDIA platform can use, with the toolkit's headers.
have_nvcc() {
    local release PATH=$PATH:/usr/local/cuda/bin
    release=$(nvcc --version 2>/dev/null | sed -n 's/.*release \([0-9]*\).*/\1/p')
    [ "${release:-0}" -ge 13 ] && nvcc -include cuda.h -x cu -E /dev/null &>/dev/null
}
