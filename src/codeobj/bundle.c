/* Offload bundles: their table of contents, and the choice of an entry for a GPU. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

#include "codeobj/elf_check.h"
#include "codeobj/error.h"
#include "codeobj/kpack.h"
#include "codeobj/target.h"
#include "codeobj/unpack.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define BUNDLE_MAGIC_SIZE (sizeof(BUNDLE_MAGIC) - 1)
#define BITCODE_MAGIC "BC\xc0\xde"
#define SHORT_MAGIC_SIZE 4

struct entry {
    uint64_t offset;
    uint64_t size;
    char target[CO_TARGET_SIZE];
};

struct co_bundle {
    struct co_input input;
    struct co_unpacker *unpacker; /* NULL unless compressed */
    enum co_packing packing;
    uint64_t stored_size;
    uint64_t unpacked_size; /* of a compressed bundle */
    struct entry *entries;
    size_t count;
};

/* Copies the next bytes of the table of contents, and moves `offset` past them. */
static enum co_status read_table(struct co_bundle *bundle, uint64_t *offset, void *destination, size_t size,
                                 struct co_error *error)
{
    uint64_t start = *offset;

    *offset += size;
    if (bundle->unpacker)
        return co_unpacker_read(bundle->unpacker, start, destination, size, error);

    enum co_status status = co_input_require(&bundle->input, start, size, "the bundle's header", error);
    if (status == CO_OK)
        memcpy(destination, bundle->input.data + start, size);
    return status;
}

static enum co_status read_entry(struct co_bundle *bundle, uint64_t *offset, struct co_error *error)
{
    struct {
        uint64_t offset, size, id_length;
    } fields;
    char id[CO_TARGET_SIZE] = {0};

    enum co_status status = read_table(bundle, offset, &fields, sizeof(fields), error);
    if (status != CO_OK)
        return status;
    if (fields.id_length == 0 || fields.id_length > CO_MAX_ID_LENGTH)
        return co_damaged(error, "a bundle entry has a name of %zu bytes; the limit is 1 to %d",
                          (size_t)fields.id_length, CO_MAX_ID_LENGTH);
    status = read_table(bundle, offset, id, fields.id_length, error);
    if (status != CO_OK)
        return status;
    for (size_t i = 0; i < fields.id_length; i++)
        if (id[i] <= ' ' || id[i] > '~')
            return co_damaged(error, "the name of a bundle entry is not text");
    if (!co_range_within(fields.offset, fields.size, bundle->unpacker ? bundle->unpacked_size : CO_MAX_BUNDLE_SIZE))
        return co_damaged(error, "the entry %s lies outside its bundle", id);
    if (!bundle->unpacker)
        bundle->stored_size = max_u64(bundle->stored_size, max_u64(*offset, fields.offset + fields.size));
    if (strncmp(id, "host-", strlen("host-")) == 0)
        return CO_OK;

    struct entry *entry = &bundle->entries[bundle->count++];
    entry->offset = fields.offset;
    entry->size = fields.size;
    (void)snprintf(entry->target, sizeof(entry->target), "%s", co_target_of_name(id));
    return CO_OK;
}

static enum co_status open_table(struct co_bundle *bundle, struct co_error *error)
{
    struct {
        char magic[BUNDLE_MAGIC_SIZE];
        uint64_t count;
    } header;
    uint64_t offset = 0;

    enum co_status status = read_table(bundle, &offset, &header, sizeof(header), error);
    if (status != CO_OK)
        return status;
    if (memcmp(header.magic, BUNDLE_MAGIC, BUNDLE_MAGIC_SIZE) != 0)
        return co_damaged(error, "the data is neither an offload bundle nor a code object");
    if (header.count == 0 || header.count > CO_MAX_ENTRIES)
        return co_damaged(error, "the bundle has %zu entries; the limit is 1 to %d", (size_t)header.count,
                          CO_MAX_ENTRIES);

    bundle->entries = calloc(header.count, sizeof(*bundle->entries));
    if (!bundle->entries)
        return co_no_memory(error);
    for (uint64_t i = 0; status == CO_OK && i < header.count; i++)
        status = read_entry(bundle, &offset, error);
    if (status == CO_OK && bundle->input.size != CO_SIZE_UNKNOWN)
        status = co_input_require(&bundle->input, 0, bundle->stored_size, "the bundle", error);
    return status;
}

static enum co_status open_compressed(struct co_bundle *bundle, struct co_error *error)
{
    struct co_compressed_header header;

    enum co_status status = co_compressed_header_read(&bundle->input, &header, error);
    if (status != CO_OK)
        return status;
    bundle->packing = header.packing;
    bundle->stored_size = header.stored_size;
    bundle->unpacked_size = header.unpacked_size;
    status = co_unpacker_create(&bundle->input, &header, &bundle->unpacker, error);
    return status == CO_OK ? open_table(bundle, error) : status;
}

/* A processor that is newer than our table is still named in the metadata. */
static enum co_status target_of_metadata(const struct co_image *image, char target[CO_TARGET_SIZE],
                                         struct co_error *error)
{
    struct co_object *object;

    enum co_status status = co_object_open(image, &object, error);
    if (status != CO_OK)
        return status;
    (void)snprintf(target, CO_TARGET_SIZE, "%s", *co_object_target(object) ? co_object_target(object) : "unknown");
    co_object_close(object);
    return CO_OK;
}

static enum co_status open_bare_elf(struct co_bundle *bundle, struct co_error *error)
{
    struct co_elf_summary summary;

    enum co_status status = co_elf_summarize(&bundle->input, &summary, error);
    if (status != CO_OK)
        return status;
    bundle->entries = calloc(1, sizeof(*bundle->entries));
    if (!bundle->entries)
        return co_no_memory(error);

    bundle->packing = CO_BARE_ELF;
    bundle->stored_size = bundle->entries->size = summary.size;
    bundle->count = 1;
    if (co_target_of_elf(summary.version, summary.flags, bundle->entries->target))
        return CO_OK;
    return target_of_metadata(&(struct co_image){bundle->input.data, summary.size, NULL}, bundle->entries->target,
                              error);
}

static enum co_status open_by_magic(struct co_bundle *bundle, struct co_error *error)
{
    enum co_status status = co_input_require(&bundle->input, 0, SHORT_MAGIC_SIZE, "the code object", error);
    if (status != CO_OK)
        return status;

    if (memcmp(bundle->input.data, CO_COMPRESSED_MAGIC, SHORT_MAGIC_SIZE) == 0)
        return open_compressed(bundle, error);
    if (memcmp(bundle->input.data, ELFMAG, SHORT_MAGIC_SIZE) == 0)
        return open_bare_elf(bundle, error);
    if (memcmp(bundle->input.data, BUNDLE_MAGIC, SHORT_MAGIC_SIZE) == 0)
        return open_table(bundle, error);
    if (memcmp(bundle->input.data, CO_KPACK_MAGIC, SHORT_MAGIC_SIZE) == 0)
        return co_damaged(error, "the data is a kpack archive, which loads only through a binary that refers to it");
    if (memcmp(bundle->input.data, BITCODE_MAGIC, SHORT_MAGIC_SIZE) == 0)
        return co_damaged(error, "the data is LLVM bitcode, which has to be linked into a code object first");
    return co_damaged(error, "the data is neither an offload bundle nor a code object");
}

enum co_status co_bundle_open(const void *data, size_t size, struct co_bundle **out, struct co_error *error)
{
    if (!data)
        return co_damaged(error, "the code object is a null pointer");

    struct co_bundle *bundle = calloc(1, sizeof(*bundle));
    if (!bundle)
        return co_no_memory(error);

    bundle->input = (struct co_input){.data = data, .size = size};
    bundle->packing = CO_PLAIN;
    enum co_status status = open_by_magic(bundle, error);
    if (status != CO_OK) {
        co_bundle_close(bundle);
        return status;
    }
    *out = bundle;
    return CO_OK;
}

void co_bundle_close(struct co_bundle *bundle)
{
    if (!bundle)
        return;
    co_unpacker_destroy(bundle->unpacker);
    free(bundle->entries);
    free(bundle);
}

void co_bundle_end_extraction(struct co_bundle *bundle)
{
    if (bundle->unpacker && !bundle->stored_size)
        bundle->stored_size = co_unpacker_find_end(bundle->unpacker);
    co_unpacker_destroy(bundle->unpacker);
    bundle->unpacker = NULL;
}

enum co_packing co_bundle_packing(const struct co_bundle *bundle)
{
    return bundle->packing;
}

uint64_t co_bundle_stored_size(const struct co_bundle *bundle)
{
    return bundle->stored_size;
}

size_t co_bundle_count(const struct co_bundle *bundle)
{
    return bundle->count;
}

const char *co_bundle_target(const struct co_bundle *bundle, size_t index)
{
    return bundle->entries[index].target;
}

const void *co_bundle_find(const void *data, size_t size)
{
    const char *end = (const char *)data + size;

    for (const char *at = data; end - at >= (ptrdiff_t)BUNDLE_MAGIC_SIZE; at++)
        if (*at == CO_COMPRESSED_MAGIC[0] ? memcmp(at, CO_COMPRESSED_MAGIC, SHORT_MAGIC_SIZE) == 0
                                          : *at == BUNDLE_MAGIC[0] && memcmp(at, BUNDLE_MAGIC, BUNDLE_MAGIC_SIZE) == 0)
            return at;
    return NULL;
}

static const char *why_no_entry_fits(const struct co_bundle *bundle, const char *gpu)
{
    for (size_t i = 0; i < bundle->count; i++) {
        if (co_target_fit(bundle->entries[i].target, gpu, true))
            return "; generic targets need a newer ROCr";
        if (co_target_same_processor(bundle->entries[i].target, gpu))
            return "; the processor is right, but its xnack or sramecc setting differs";
    }
    return "";
}

static enum co_status no_target(const struct co_bundle *bundle, const char *gpu, struct co_error *error)
{
    char found[512] = "no GPU";
    size_t length = 0;

    for (size_t i = 0; i < bundle->count; i++) {
        const char *target = bundle->entries[i].target;
        if (length + strlen(target) + 32 > sizeof(found)) {
            (void)snprintf(found + length, sizeof(found) - length, " and %zu more", bundle->count - i);
            break;
        }
        length += snprintf(found + length, sizeof(found) - length, "%s%s", i ? ", " : "", target);
    }
    co_error_set(error, "no code for this GPU: it needs %s, and the code was built for %s%s", gpu, found,
                 why_no_entry_fits(bundle, gpu));
    return CO_NO_TARGET;
}

enum co_status co_bundle_choose(const struct co_bundle *bundle, const char *isa, bool generic_ok, size_t *index,
                                struct co_error *error)
{
    const char *gpu = co_target_of_name(isa);
    unsigned best = 0;

    for (size_t i = 0; i < bundle->count; i++) {
        unsigned fit = co_target_fit(bundle->entries[i].target, gpu, generic_ok);
        if (fit > best) {
            best = fit;
            *index = i;
        }
    }
    return best ? CO_OK : no_target(bundle, gpu, error);
}

enum co_status co_bundle_extract(struct co_bundle *bundle, size_t index, struct co_image *image, struct co_error *error)
{
    const struct entry *entry = &bundle->entries[index];

    enum co_status status = co_elf_check_size(entry->target, entry->size, error);
    if (status != CO_OK)
        return status;
    if (bundle->unpacker)
        return co_unpacker_read_elf(bundle->unpacker, entry->offset, entry->size, image, error);

    status = co_input_require(&bundle->input, entry->offset, entry->size, "the bundle", error);
    if (status == CO_OK)
        status = co_elf_check_header(bundle->input.data + entry->offset, error);
    if (status == CO_OK)
        *image = (struct co_image){bundle->input.data + entry->offset, entry->size, NULL};
    return status;
}

/*
 * Checks that the ELF's own header fits the GPU, since ROCr goes by that. It can fit fewer GPUs than the entry's name,
 * because version 3 must set each feature on or off.
 */
static enum co_status check_own_target(const struct co_image *image, const char *isa, bool generic_ok,
                                       struct co_error *error)
{
    struct co_bundle *bare;
    size_t index;

    enum co_status status = co_bundle_open(image->data, image->size, &bare, error);
    if (status != CO_OK)
        return status;
    status = co_bundle_choose(bare, isa, generic_ok, &index, error);
    co_bundle_close(bare);
    return status;
}

enum co_status co_select(const void *data, size_t size, const char *isa, bool generic_ok, struct co_image *image,
                         struct co_error *error)
{
    struct co_bundle *bundle = NULL;
    struct co_image chosen = {0};
    size_t index = 0;

    enum co_status status = co_bundle_open(data, size, &bundle, error);
    if (status == CO_OK)
        status = co_bundle_choose(bundle, isa, generic_ok, &index, error);
    if (status == CO_OK)
        status = co_bundle_extract(bundle, index, &chosen, error);
    if (status == CO_OK && bundle->packing != CO_BARE_ELF)
        status = check_own_target(&chosen, isa, generic_ok, error);
    co_bundle_close(bundle);

    if (status == CO_OK)
        *image = chosen;
    else
        free(chosen.owned);
    return status;
}
