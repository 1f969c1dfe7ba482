/*
 * The making of gdb's symbol file from a code object with debug information. The input's start is also taken for a
 * location expression, since the seed has few kinds of those.
 *
 * fuzz-sources: tools/debugger/symbols/[abceis]*.c tools/common/cli.c src/codeobj/[a-z]*.c
 * fuzz-packages: libdw libelf msgpack-c/msgpack zlib libzstd
 * fuzz-seeds: tests/codeobj/debug.co
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "debugger/symbols/convert.h"
#include "debugger/symbols/expression.h"
#include "fuzz.h"

#define EXPRESSION_BYTES 64

static void rewrite_start(const uint8_t *data, size_t size, void (*rewrite)(const struct expression *expression))
{
    size_t length = size < EXPRESSION_BYTES ? size : EXPRESSION_BYTES;
    uint8_t *copy = memcpy(malloc(length), data, length);
    struct expression expression;

    if (expression_open(copy, copy + length, &expression)) {
        struct expression before = expression;
        rewrite(&expression);
        /* What follows it in the file must stay where it is. */
        assert(expression_open(copy, copy + length, &expression) && expression.end == before.end);
    }
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct co_error problem;
    size_t converted_size = 0;

    rewrite_start(data, size, expression_rewrite);
    rewrite_start(data, size, expression_rewrite_frame_base);
    void *converted = convert(&(struct co_image){data, size, NULL}, &converted_size, &problem);
    assert(!converted || converted_size > size);
    free(converted);
    return 0;
}
