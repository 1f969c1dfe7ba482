/*
 * The making of gdb's symbol file from a code object with debug information.
 *
 * fuzz-sources: tools/debugger/symbols/[bceis]*.c tools/common/cli.c src/codeobj/[a-z]*.c
 * fuzz-packages: libdw libelf msgpack-c/msgpack zlib libzstd
 * fuzz-seeds: tests/codeobj/debug.co
 */
#include <assert.h>
#include <stdlib.h>

#include "debugger/symbols/convert.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct co_error problem;
    size_t converted_size = 0;

    void *converted = convert(&(struct co_image){data, size, NULL}, &converted_size, &problem);
    assert(!converted || converted_size > size);
    free(converted);
    return 0;
}
