/*
 * The metadata note by itself, where bytes can come and go without spoiling the ELF round it. A seed is a whole code
 * object, of which all before the note is passed over.
 *
 * fuzz-sources: src/codeobj/[a-z]*.c
 * fuzz-packages: libelf msgpack-c/msgpack zlib libzstd
 * fuzz-seeds: tests/codeobj/v4.co tests/codeobj/v5.co
 */
#include "codeobj/metadata.h"

#include <assert.h>
#include <string.h>

#include "fuzz.h"
#include "kernel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char owner[8] = "AMDGPU";
    struct co_descriptor descriptors[] = {{.symbol = "empty.kd"}, {.symbol = "mixed.kd", .kernarg_size = 296}};
    const char *found = memmem(data, size, owner, sizeof(owner));
    const char *start = found ? found + sizeof(owner) : (const char *)data;
    struct co_note note = {start, (size_t)((const char *)data + size - start)};
    struct co_elf elf = {.descriptors = descriptors, .descriptor_count = 2, .metadata = &note, .metadata_count = 1};
    struct co_metadata metadata = {0};
    struct co_error error;

    bool sound = co_metadata_read(&elf, &metadata, &error) == CO_OK;
    for (size_t i = 0; sound && i < metadata.kernel_count; i++)
        check_kernel(&metadata.kernels[i]);
    for (size_t i = 0; sound && i < metadata.format_count; i++)
        assert(strlen(metadata.formats[i]) < note.size);
    co_metadata_release(&metadata);
    return 0;
}
