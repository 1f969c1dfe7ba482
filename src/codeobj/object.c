#include <stdio.h>
#include <stdlib.h>

#include "codeobj/error.h"
#include "codeobj/metadata.h"
#include "codeobj/target.h"

struct co_object {
    struct co_metadata metadata;
    const struct co_kernel **by_name;
    unsigned version;
    bool keeps_relocations;
    bool stripped;
    char target[CO_TARGET_SIZE];
};

static int compare_names(const void *first, const void *second)
{
    return strcmp((*(const struct co_kernel *const *)first)->name, (*(const struct co_kernel *const *)second)->name);
}

static enum co_status index_kernels(struct co_object *object, struct co_error *error)
{
    size_t count = object->metadata.kernel_count;

    object->by_name = (const struct co_kernel **)calloc(count + 1, sizeof(*object->by_name));
    if (!object->by_name)
        return co_no_memory(error);
    for (size_t i = 0; i < count; i++)
        object->by_name[i] = &object->metadata.kernels[i];
    qsort((void *)object->by_name, count, sizeof(*object->by_name), compare_names);
    return CO_OK;
}

static void name_target(struct co_object *object, uint32_t flags)
{
    const char *stated = object->metadata.target;

    if (co_target_of_elf(object->version, flags, object->target) || !stated)
        return;
    stated = co_target_of_name(stated);
    if (stated[strspn(stated, "abcdefghijklmnopqrstuvwxyz0123456789:+-")] == '\0')
        (void)snprintf(object->target, sizeof(object->target), "%s", stated);
}

enum co_status co_object_open(const struct co_image *image, struct co_object **out, struct co_error *error)
{
    struct co_elf elf = {0};
    struct co_object *object = calloc(1, sizeof(*object));
    if (!object)
        return co_no_memory(error);

    enum co_status status = co_elf_check(image, &elf, error);
    if (status == CO_OK)
        status = co_metadata_read(&elf, &object->metadata, error);
    if (status == CO_OK)
        status = index_kernels(object, error);
    co_elf_release(&elf);
    if (status != CO_OK) {
        co_object_close(object);
        return status;
    }
    object->version = elf.summary.version;
    object->keeps_relocations = elf.keeps_relocations;
    object->stripped = elf.stripped;
    name_target(object, elf.summary.flags);
    *out = object;
    return CO_OK;
}

void co_object_close(struct co_object *object)
{
    if (!object)
        return;
    co_metadata_release(&object->metadata);
    free((void *)object->by_name);
    free(object);
}

unsigned co_object_version(const struct co_object *object)
{
    return object->version;
}

bool co_object_keeps_relocations(const struct co_object *object)
{
    return object->keeps_relocations;
}

bool co_object_is_stripped(const struct co_object *object)
{
    return object->stripped;
}

const char *co_object_target(const struct co_object *object)
{
    return object->target;
}

size_t co_object_kernel_count(const struct co_object *object)
{
    return object->metadata.kernel_count;
}

const struct co_kernel *co_object_kernel(const struct co_object *object, size_t index)
{
    return &object->metadata.kernels[index];
}

const struct co_kernel *co_object_find_kernel(const struct co_object *object, const char *name)
{
    const struct co_kernel *key = &(struct co_kernel){.name = name};
    const struct co_kernel **found =
        (const struct co_kernel **)bsearch((const void *)&key, (const void *)object->by_name,
                                           object->metadata.kernel_count, sizeof(*object->by_name), compare_names);

    return found ? *found : NULL;
}

size_t co_object_printf_count(const struct co_object *object)
{
    return object->metadata.format_count;
}

const char *co_object_printf(const struct co_object *object, size_t index)
{
    return object->metadata.formats[index];
}
