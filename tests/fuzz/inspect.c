/*
 * hip-inspect, from the bytes of any kind of file to its report, and hip-run's choice of a GPU for that file.
 *
 * fuzz-sources: src/codeobj/[a-z]*.c
 * fuzz-packages: jansson libelf msgpack-c/msgpack zlib libzstd
 * fuzz-sources: tools/hip-inspect/archives.c tools/hip-inspect/contents.c tools/hip-inspect/input.c
 * fuzz-sources: tools/hip-inspect/print.c tools/hip-inspect/verdict.c tools/common/cli.c tools/common/json.c
 * fuzz-sources: tools/hip-run/target.c tools/hip-run/takeover/elf_file.c tools/vgpu/base/chips.c
 * fuzz-seeds: tests/codeobj/kpack/separate-1.o tests/codeobj/kpack/rdc-1.o tests/codeobj/kpack/libunits.a
 * fuzz-seeds: tests/codeobj/kpack/packed.so tests/codeobj/kpack/whole.kpack tests/codeobj/compressed.bundle
 * fuzz-seeds: tests/codeobj/v5.co
 */
#include <stdlib.h>

#include "fuzz.h"
#include "hip-inspect/input.h"
#include "hip-inspect/print.h"
#include "hip-run/target.h"
#include "support/surroundings.h"

static struct contents contents;
static struct verdicts verdicts;

static void inspect(void *path)
{
    static char gpu[] = "gfx90a:xnack-";

    input_read(path, &contents);
    verdicts.gpus[verdicts.count++] = (struct verdict){.gpu = fuzz_text((const uint8_t *)gpu, sizeof(gpu))};
    verdicts_reach(&verdicts, &contents);
    print_text(&contents, &verdicts, true);
    print_json(&contents, &verdicts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(data, size);

    /* This keeps the paths that an input names from being opened. */
    setenv("ROCM_KPACK_PATH", path, 1);
    contents = (struct contents){0};
    fuzz_accepts(inspect, (void *)path);
    verdicts_release(&verdicts);
    contents_release(&contents);
    target_choose(&(struct command_files){.paths = (char **)&path, .count = 1});
    return 0;
}
