/*
 * The checker's search of debug information for the line of an address.
 *
 * fuzz-sources: tools/checker/report/source.c tools/checker/report/names.c tools/checker/report/support.c
 * fuzz-packages: libdw libelf
 * fuzz-seeds: tests/codeobj/debug.co
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "checker/report/source.h"
#include "fuzz.h"

/* The seed's code lies in this range. */
#define FIRST_ADDRESS 0x1400
#define LAST_ADDRESS 0x2400

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *image = memcpy(malloc(size + 1), data, size);

    struct source *source = source_open_image(image, size);
    for (uint64_t address = FIRST_ADDRESS; source && address < LAST_ADDRESS; address += 12) {
        struct stack stack = {.count = 0};
        source_add_frames(source, NULL, address, &stack);
        assert(stack.count > 0 && stack.count <= MAX_FRAMES);
        free(frame_path(stack_own_frame(&stack)));
    }
    source_close(source);
    free(image);
    return 0;
}
