#!/bin/bash
# make_samples.sh CLANG SOURCE FOLDER: the code objects and bundles that the tests read and the fuzzers start from.
set -euo pipefail
clang=$1 source=$2 folder=$3

build() {
    "$clang" -x hip --cuda-device-only -nogpuinc -nogpulib -O2 "${@:2}" "$source" -o "$folder/$1"
}

bundled=(-mcode-object-version=5 --offload-arch=gfx90a:xnack- --offload-arch=gfx90a:xnack+ --offload-arch=gfx1030)
bare=(--no-gpu-bundle-output --offload-arch=gfx90a)

build v4.co "${bare[@]}" -mcode-object-version=4
build v5.co "${bare[@]}" -mcode-object-version=5
build relocations.co "${bare[@]}" -mcode-object-version=5 -Xoffload-linker --emit-relocs
build stripped.co "${bare[@]}" -mcode-object-version=5 -Xoffload-linker --strip-all
build debug.co "${bare[@]}" -g -fdebug-prefix-map="$(dirname "$source")=include/hip"
build plain.bundle "${bundled[@]}"
build compressed.bundle "${bundled[@]}" --offload-compress
# Clang 19 warns that version 6 is new.
build generic.bundle -w -mcode-object-version=6 --offload-arch=gfx10-3-generic --offload-arch=gfx1031
