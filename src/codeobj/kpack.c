#include "codeobj/kpack.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "codeobj/cursor.h"
#include "codeobj/elf_check.h"
#include "codeobj/error.h"
#include "codeobj/target.h"
#include "codeobj/unpack.h"
#include "util/array.h"

#define FORMAT_VERSION 1

struct header {
    char magic[4];
    uint32_t version;
    uint64_t table_offset;
};

/* A range of the file. */
struct extent {
    uint64_t offset;
    uint64_t size;
};

struct co_kpack {
    uint64_t file_size;
    char *names; /* what the entries point into */
    struct co_kpack_entry *entries;
    size_t count, capacity;
    /*
     * The stored code objects, by ordinal. A plain archive lists them in its table. In a compressed one each frame
     * follows its own size, so this grows as far as the highest ordinal that was asked for.
     */
    struct extent *stored;
    size_t stored_count, stored_capacity;
    bool compressed;
    struct extent frames; /* their number in 32 bits, and then the frames */
};

struct table_reader {
    struct co_cursor cursor;
    struct co_kpack *archive;
    char *next_name; /* in `archive->names` */
    struct co_text scheme;
    bool has_entries;
};

static enum co_status read_at(int file, void *destination, uint64_t offset, size_t size, struct co_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file, (char *)destination + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return co_damaged(error, "it is cut short at byte %zu", (size_t)(offset + done));
        if (got < 0 && errno != EINTR)
            return co_damaged(error, "it cannot be read: %s", strerror(errno));
        done += got < 0 ? 0 : (size_t)got;
    }
    return CO_OK;
}

/* On success the caller frees `*out`. */
static enum co_status read_extent(int file, struct extent extent, void **out, struct co_error *error)
{
    *out = malloc(extent.size);
    if (!*out)
        return co_no_memory(error);

    enum co_status status = read_at(file, *out, extent.offset, extent.size, error);
    if (status != CO_OK)
        free(*out);
    return status;
}

/* Makes room for one more item, as array_reserve() does, or fails the cursor. */
static bool grow(struct co_cursor *cursor, void *items_pointer, size_t *capacity, size_t count, size_t item_size)
{
    if (count < CO_MAX_KPACK_ENTRIES)
        return co_cursor_reserved(cursor, array_reserve(items_pointer, capacity, count + 1, item_size));
    co_cursor_fail(cursor, "it has more entries than the limit of 1,048,576");
    return false;
}

static bool is_target_name(const char *name)
{
    size_t length = 0;

    while (name[length] > ' ' && name[length] <= '~')
        length++;
    return length > 0 && length <= CO_MAX_ID_LENGTH && name[length] == '\0';
}

static void read_entry(struct table_reader *reader, const char *unit)
{
    struct co_cursor *cursor = &reader->cursor;
    struct co_kpack *archive = reader->archive;
    struct co_kpack_entry entry = {
        .unit = unit, .target = co_cursor_string(cursor, &reader->next_name), .ordinal = UINT32_MAX};

    if (!is_target_name(entry.target))
        co_cursor_fail(cursor, "the name of a target is not text of 1 to 255 bytes");
    for (uint32_t left = co_cursor_map(cursor); left > 0 && !cursor->fault; left--) {
        struct co_text key = co_cursor_text(cursor);
        if (co_text_is(key, "ordinal"))
            entry.ordinal = co_cursor_number(cursor);
        else if (co_text_is(key, "original_size"))
            entry.size = co_cursor_wide_number(cursor);
        else
            co_cursor_skip(cursor);
    }
    if (entry.ordinal >= CO_MAX_KPACK_ENTRIES)
        co_cursor_fail(cursor, "an entry has no ordinal below the limit of 1,048,576");

    if (grow(cursor, &archive->entries, &archive->capacity, archive->count, sizeof(entry)))
        archive->entries[archive->count++] = entry;
}

static void read_entries(struct table_reader *reader)
{
    struct co_cursor *cursor = &reader->cursor;

    reader->has_entries = true;
    for (uint32_t units = co_cursor_map(cursor); units > 0 && !cursor->fault; units--) {
        const char *unit = co_cursor_string(cursor, &reader->next_name);
        if (strlen(unit) > PATH_MAX)
            co_cursor_fail(cursor, "the name of a binary is longer than the limit of 4,096 bytes");
        for (uint32_t targets = co_cursor_map(cursor); targets > 0 && !cursor->fault; targets--)
            read_entry(reader, unit);
    }
}

static void read_plain_extents(struct table_reader *reader)
{
    struct co_cursor *cursor = &reader->cursor;
    struct co_kpack *archive = reader->archive;

    for (uint32_t blobs = co_cursor_array(cursor); blobs > 0 && !cursor->fault; blobs--) {
        struct extent extent = {0};
        for (uint32_t left = co_cursor_map(cursor); left > 0 && !cursor->fault; left--) {
            struct co_text key = co_cursor_text(cursor);
            if (co_text_is(key, "offset"))
                extent.offset = co_cursor_wide_number(cursor);
            else if (co_text_is(key, "size"))
                extent.size = co_cursor_wide_number(cursor);
            else
                co_cursor_skip(cursor);
        }
        if (!grow(cursor, &archive->stored, &archive->stored_capacity, archive->stored_count, sizeof(extent)))
            return;
        archive->stored[archive->stored_count++] = extent;
    }
}

static void read_fields(struct table_reader *reader)
{
    struct co_cursor *cursor = &reader->cursor;

    for (uint32_t left = co_cursor_map(cursor); left > 0 && !cursor->fault; left--) {
        struct co_text key = co_cursor_text(cursor);
        if (co_text_is(key, "toc"))
            read_entries(reader);
        else if (co_text_is(key, "compression_scheme"))
            reader->scheme = co_cursor_text(cursor);
        else if (co_text_is(key, "blobs"))
            read_plain_extents(reader);
        else if (co_text_is(key, "zstd_offset"))
            reader->archive->frames.offset = co_cursor_wide_number(cursor);
        else if (co_text_is(key, "zstd_size"))
            reader->archive->frames.size = co_cursor_wide_number(cursor);
        else
            co_cursor_skip(cursor);
    }
    if (!reader->has_entries)
        co_cursor_fail(cursor, "it has no list of contents");
}

static enum co_status set_scheme(struct co_kpack *archive, struct co_text scheme, struct co_error *error)
{
    if (co_text_is(scheme, "none"))
        return CO_OK;
    if (!co_text_is(scheme, "zstd-per-kernel"))
        return co_damaged(error, "it is compressed by the scheme \"%.*s\"; none and zstd-per-kernel are known",
                          (int)min_u64(scheme.length, 64), scheme.data);
    if (archive->frames.size < sizeof(uint32_t) ||
        !co_range_within(archive->frames.offset, archive->frames.size, archive->file_size))
        return co_damaged(error, "its compressed data lies outside the file");
    archive->compressed = true;
    archive->stored_count = 0;
    return CO_OK;
}

static int compare_entries(const void *first, const void *second)
{
    const struct co_kpack_entry *one = first;
    const struct co_kpack_entry *other = second;
    int order = strcmp(one->unit, other->unit);

    return order ? order : strcmp(one->target, other->target);
}

static enum co_status parse_table(struct co_kpack *archive, const char *table, size_t size, struct co_error *error)
{
    struct table_reader reader = {
        .cursor = {.data = table, .size = size},
        .archive = archive,
        .scheme = {"none", strlen("none")},
    };

    reader.next_name = archive->names = malloc(size);
    if (!archive->names)
        return co_no_memory(error);
    read_fields(&reader);

    if (reader.cursor.out_of_memory)
        return co_no_memory(error);
    if (reader.cursor.fault)
        return co_damaged(error, "its table is damaged: %s", reader.cursor.fault);
    if (archive->entries)
        qsort(archive->entries, archive->count, sizeof(*archive->entries), compare_entries);
    return set_scheme(archive, reader.scheme, error);
}

/* The table runs from the offset that the header gives to the end of the file. */
static enum co_status locate_table(struct co_kpack *archive, int file, struct extent *table, struct co_error *error)
{
    struct stat file_status;
    struct header header;

    if (fstat(file, &file_status) != 0)
        return co_damaged(error, "it cannot be read: %s", strerror(errno));
    archive->file_size = file_status.st_size;
    enum co_status status = read_at(file, &header, 0, sizeof(header), error);
    if (status != CO_OK)
        return status;

    if (memcmp(header.magic, CO_KPACK_MAGIC, sizeof(header.magic)) != 0)
        return co_damaged(error, "it is not a kpack archive");
    if (header.version != FORMAT_VERSION)
        return co_damaged(error, "it has format %u; format %d is known", header.version, FORMAT_VERSION);
    if (header.table_offset < sizeof(header))
        return co_damaged(error, "it was not written to its end: its header points to no table");
    if (header.table_offset >= archive->file_size)
        return co_damaged(error, "it is cut short: its table starts at byte %zu of %zu", (size_t)header.table_offset,
                          (size_t)archive->file_size);
    *table = (struct extent){header.table_offset, archive->file_size - header.table_offset};
    if (table->size > CO_MAX_KPACK_TABLE_SIZE)
        return co_damaged(error, "its table has %zu bytes, past the limit of %d MiB", (size_t)table->size,
                          (int)(CO_MAX_KPACK_TABLE_SIZE / MIB));
    return CO_OK;
}

enum co_status co_kpack_open(int file, struct co_kpack **out, struct co_error *error)
{
    struct extent extent = {0};
    void *table = NULL;
    struct co_kpack *archive = calloc(1, sizeof(*archive));
    if (!archive)
        return co_no_memory(error);

    enum co_status status = locate_table(archive, file, &extent, error);
    if (status == CO_OK)
        status = read_extent(file, extent, &table, error);
    if (status == CO_OK) {
        status = parse_table(archive, table, extent.size, error);
        free(table);
    }
    if (status != CO_OK) {
        co_kpack_close(archive);
        return status;
    }
    *out = archive;
    return CO_OK;
}

void co_kpack_close(struct co_kpack *archive)
{
    if (!archive)
        return;
    free(archive->names);
    free(archive->entries);
    free(archive->stored);
    free(archive);
}

size_t co_kpack_count(const struct co_kpack *archive)
{
    return archive->count;
}

const struct co_kpack_entry *co_kpack_entry(const struct co_kpack *archive, size_t index)
{
    return &archive->entries[index];
}

/* Where the unit's entries start, if it has any. bsearch() would give any one of them. */
static size_t first_entry_of(const struct co_kpack *archive, const char *unit)
{
    size_t first = 0;

    for (size_t end = archive->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(archive->entries[middle].unit, unit) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

unsigned co_kpack_choose(const struct co_kpack *archive, const char *unit, const char *gpu, size_t *index)
{
    unsigned best = 0;

    for (size_t i = first_entry_of(archive, unit); i < archive->count && strcmp(archive->entries[i].unit, unit) == 0;
         i++) {
        unsigned fit = co_target_fit(archive->entries[i].target, gpu, true);
        if (fit > best) {
            best = fit;
            *index = i;
        }
    }
    return best;
}

/* Steps from the size of one frame to that of the next, until `stored` has this ordinal. */
static enum co_status find_frame(struct co_kpack *archive, int file, uint32_t ordinal, struct co_error *error)
{
    uint64_t end = archive->frames.offset + archive->frames.size;

    /* Only 4 bytes of each frame are read, and the kernel's read-ahead would bring in most of the file. */
    posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
    while (archive->stored_count <= ordinal) {
        const struct extent *last = archive->stored_count ? &archive->stored[archive->stored_count - 1] : NULL;
        uint64_t offset = last ? last->offset + last->size : archive->frames.offset + sizeof(uint32_t);
        uint32_t size = 0;

        enum co_status status = read_at(file, &size, offset, sizeof(size), error);
        if (status != CO_OK)
            return status;
        if (size == 0 || !co_range_within(offset + sizeof(size), size, end))
            return co_damaged(error, "its frame %zu is empty, or lies outside its compressed data",
                              archive->stored_count);
        if (!ARRAY_RESERVE(archive->stored, archive->stored_capacity, archive->stored_count + 1))
            return co_no_memory(error);
        archive->stored[archive->stored_count++] = (struct extent){offset + sizeof(size), size};
    }
    return CO_OK;
}

static enum co_status extract_compressed(struct co_kpack *archive, int file, const struct co_kpack_entry *entry,
                                         struct co_image *image, struct co_error *error)
{
    enum co_status status = co_elf_check_size(entry->target, entry->size, error);
    if (status == CO_OK)
        status = find_frame(archive, file, entry->ordinal, error);
    if (status != CO_OK)
        return status;

    struct extent extent = archive->stored[entry->ordinal];
    void *frame = NULL;
    if (extent.size > ZSTD_compressBound(entry->size))
        return co_damaged(error, "its frame %u is too large for the %zu bytes that it stands for", entry->ordinal,
                          (size_t)entry->size);
    status = read_extent(file, extent, &frame, error);
    if (status != CO_OK)
        return status;

    struct co_input input = {.data = frame, .size = extent.size};
    struct co_compressed_header header = {.what = "code object", .packing = CO_ZSTD, .unpacked_size = entry->size};
    struct co_unpacker *unpacker = NULL;
    status = co_unpacker_create(&input, &header, &unpacker, error);
    if (status == CO_OK)
        status = co_unpacker_read_elf(unpacker, 0, entry->size, image, error);
    co_unpacker_destroy(unpacker);
    free(frame);
    return status;
}

static enum co_status extract_plain(const struct co_kpack *archive, int file, const struct co_kpack_entry *entry,
                                    struct co_image *image, struct co_error *error)
{
    if (entry->ordinal >= archive->stored_count)
        return co_damaged(error, "its table names code object %u of %zu", entry->ordinal, archive->stored_count);

    struct extent extent = archive->stored[entry->ordinal];
    enum co_status status = co_elf_check_size(entry->target, extent.size, error);
    if (status != CO_OK)
        return status;
    if (!co_range_within(extent.offset, extent.size, archive->file_size))
        return co_damaged(error, "the code for %s lies outside the file", entry->target);

    /* Check the ELF header first, so that a damaged table cannot make us read gigabytes of other data. */
    Elf64_Ehdr header;
    void *elf = NULL;
    status = read_at(file, &header, extent.offset, sizeof(header), error);
    if (status == CO_OK)
        status = co_elf_check_header(&header, error);
    if (status == CO_OK)
        status = read_extent(file, extent, &elf, error);
    if (status == CO_OK)
        *image = (struct co_image){elf, extent.size, elf};
    return status;
}

enum co_status co_kpack_extract(struct co_kpack *archive, int file, size_t index, struct co_image *image,
                                struct co_error *error)
{
    const struct co_kpack_entry *entry = &archive->entries[index];

    return archive->compressed ? extract_compressed(archive, file, entry, image, error)
                               : extract_plain(archive, file, entry, image, error);
}

enum co_status co_kpack_extract_for(struct co_kpack *archive, int file, size_t index, const char *gpu,
                                    struct co_image *image, struct co_error *error)
{
    struct co_image whole;
    struct co_image checked;

    enum co_status status = co_kpack_extract(archive, file, index, &whole, error);
    if (status != CO_OK)
        return status;
    status = co_select(whole.data, whole.size, gpu, true, &checked, error);
    if (status == CO_OK)
        *image = whole;
    else
        free(whole.owned);
    return status;
}
