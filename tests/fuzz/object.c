/*
 * The ELF and its metadata. What is accepted must keep the promises of codeobj.h.
 *
 * fuzz-sources: src/codeobj/[a-z]*.c
 * fuzz-packages: libelf msgpack-c/msgpack zlib libzstd
 * fuzz-seeds: tests/codeobj/v4.co tests/codeobj/v5.co
 */
#include <assert.h>

#include "codeobj/codeobj.h"
#include "fuzz.h"
#include "kernel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct co_object *object;
    struct co_error error;

    if (co_object_open(&(struct co_image){data, size, NULL}, &object, &error) != CO_OK)
        return 0;
    for (size_t i = 0; i < co_object_kernel_count(object); i++) {
        const struct co_kernel *kernel = co_object_kernel(object, i);
        assert(co_object_find_kernel(object, kernel->name));
        check_kernel(kernel);
    }
    co_object_close(object);
    return 0;
}
