#include "hip-inspect/contents.h"

#include <string.h>
#include <sys/mman.h>

#include "common/cli.h"
#include "util/array.h"

char *strings_add(struct strings *strings, char *text)
{
    cli_require_memory(ARRAY_RESERVE(strings->items, strings->capacity, strings->count + 1));
    return strings->items[strings->count++] = text;
}

static void strings_release(struct strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free((void *)strings->items);
}

size_t contents_unit_count(const struct contents *contents)
{
    return contents->bundle_count + contents->archived.units.count;
}

static size_t target_named(struct contents *contents, const char *name)
{
    for (size_t i = 0; i < contents->target_count; i++)
        if (strcmp(contents->targets[i].name, name) == 0)
            return i;
    if (contents->target_count == CO_MAX_ENTRIES)
        cli_fail("%s names more than %d targets", contents->path, CO_MAX_ENTRIES);
    cli_require_memory(ARRAY_RESERVE(contents->targets, contents->target_capacity, contents->target_count + 1));
    contents->targets[contents->target_count] = (struct target){.name = name};
    return contents->target_count++;
}

struct piece *contents_add_piece(struct contents *contents, const char *target)
{
    struct piece piece = {.target = target_named(contents, target)};

    contents->targets[piece.target].objects++;
    cli_require_memory(ARRAY_RESERVE(contents->pieces, contents->piece_capacity, contents->piece_count + 1));
    contents->pieces[contents->piece_count] = piece;
    return &contents->pieces[contents->piece_count++];
}

enum co_status contents_fill_piece(struct contents *contents, struct piece *piece, struct co_image *image,
                                   struct co_error *error)
{
    enum co_status status = co_object_open(image, &piece->object, error);
    free(image->owned);
    if (status != CO_OK)
        return status;

    struct target *target = &contents->targets[piece->target];
    target->bytes += image->size;
    target->kernels += co_object_kernel_count(piece->object);
    target->versions |= 1U << co_object_version(piece->object);
    return CO_OK;
}

void contents_release(struct contents *contents)
{
    for (size_t i = 0; i < contents->piece_count; i++)
        co_object_close(contents->pieces[i].object);
    for (size_t i = 0; i < contents->bundle_count; i++)
        co_bundle_close(contents->bundles[i].table);
    /* In reverse order, since libelf needs a static library to stay open until its members are closed. */
    for (size_t i = contents->elf_count; i-- > 0;)
        elf_end(contents->elves[i]);
    free(contents->pieces);
    free(contents->bundles);
    free((void *)contents->elves);
    free(contents->targets);
    strings_release(&contents->libraries);
    strings_release(&contents->problems);
    strings_release(&contents->archived.files);
    strings_release(&contents->archived.units);
    co_kpack_reference_release(&contents->archived.reference);
    co_kpack_cache_release(&contents->archived.cache);
    if (contents->mapping)
        munmap(contents->mapping, contents->mapping_size);
}
