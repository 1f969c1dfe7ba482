/*
 * The ELF and its metadata. What is accepted must keep the promises of codeobj.h.
 *
 * fuzz-sources: src/codeobj/[a-z]*.c
 * fuzz-packages: libelf msgpack-c/msgpack zlib libzstd
 * fuzz-seeds: tests/codeobj/v4.co tests/codeobj/v5.co tests/codeobj/stripped.co tests/codeobj/relocations.co
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "codeobj/codeobj.h"
#include "fuzz.h"
#include "kernel.h"

/* A symbol table that is put back must leave the object sound. */
static void check_restoring(struct co_image image, size_t kernel_count)
{
    struct co_object *object = NULL;
    struct co_error error;

    assert(co_restore_symbol_table(&image, &error) == CO_OK);
    /* The second table of symbols can take an object past the limit on the bytes of its names. */
    if (co_object_open(&image, &object, &error) == CO_OK)
        assert(!co_object_is_stripped(object) && co_object_kernel_count(object) == kernel_count);
    co_object_close(object);
    free(image.owned);
}

static void hide_relocations(const uint8_t *data, size_t size)
{
    void *copy = memcpy(malloc(size), data, size);

    co_hide_kept_relocations(copy);
    free(copy);
}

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
    for (size_t i = 0; i < co_object_printf_count(object); i++)
        assert(strlen(co_object_printf(object, i)) < size);
    if (co_object_keeps_relocations(object))
        hide_relocations(data, size);
    if (co_object_is_stripped(object))
        check_restoring((struct co_image){data, size, NULL}, co_object_kernel_count(object));
    co_object_close(object);
    return 0;
}
