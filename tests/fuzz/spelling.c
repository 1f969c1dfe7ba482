/*
 * A kernel's source file, in which the checker reads how an access or a barrier was spelled. The first two bytes are
 * the line and the column that the debug information gives.
 *
 * fuzz-sources: tools/checker/report/source.c tools/checker/report/names.c tools/checker/report/support.c
 * fuzz-sources: tools/checker/base.c
 * fuzz-packages: libdw libelf
 * fuzz-examples: tests/fuzz/support/spelling.txt
 */
#include <stdlib.h>
#include <string.h>

#include "checker/report/support.h"
#include "fuzz.h"
#include "support/surroundings.h"

static const char *input_path;
static void *input_text;

/* The checker keeps each file for good, and follows its includes. Here there is one file, which each input replaces. */
#define hash_map_slot(map, hash) ((void)(map), &input_text)
#define realpath(path, resolved) (strcmp(path, input_path) == 0 ? strdup(path) : NULL)
#include "checker/device/source_text.c" // NOLINT(bugprone-suspicious-include)
#include "checker/device/spelling.c"    // NOLINT(bugprone-suspicious-include)

static struct frame place;

void device_code_add_frames(uint64_t pc, struct stack *stack)
{
    (void)pc;
    stack->frames[stack->count++] = place;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    input_path = fuzz_file(data + 2, size - 2);
    place = (struct frame){.function = "kernel", .file = input_path, .line = data[0] % 16, .column = data[1] % 64};
    read_site(0, 0);
    read_barrier(&(struct isa_location){.pc = 0});

    struct source_text *text = input_text;
    if (text) {
        free(text->code);
        free(text->macros);
        free(text);
    }
    input_text = NULL;
    return 0;
}
