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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct co_object *object;
    struct co_error error;

    if (co_object_open(&(struct co_image){data, size, NULL}, &object, &error) != CO_OK)
        return 0;
    for (size_t i = 0; i < co_object_kernel_count(object); i++) {
        const struct co_kernel *kernel = co_object_kernel(object, i);
        assert(co_object_find_kernel(object, kernel->name));
        assert(kernel->explicit_size <= kernel->kernarg_size);
        for (uint32_t argument = 0; argument < kernel->argument_count; argument++)
            assert((uint64_t)kernel->arguments[argument].offset + kernel->arguments[argument].size <=
                   kernel->explicit_size);
        for (unsigned hidden = 0; hidden < CO_HIDDEN_COUNT; hidden++)
            assert(!(kernel->hidden_mask & (1U << hidden)) || kernel->hidden_offset[hidden] < kernel->kernarg_size);
    }
    co_object_close(object);
    return 0;
}
