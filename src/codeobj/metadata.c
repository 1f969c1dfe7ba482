#include "codeobj/metadata.h"

#include "codeobj/cursor.h"
#include "codeobj/error.h"
#include "util/array.h"

#define MAX_BLOCK_SIZE 1024
#define MAX_KERNARG_ALIGN 4096
#define HIDDEN_PREFIX "hidden_"
#define ABSENT UINT32_MAX

static const struct {
    const char *name; /* after the prefix */
    uint32_t size;
} hidden_kinds[CO_HIDDEN_COUNT] = {
    [CO_HIDDEN_BLOCK_COUNT_X] = {"block_count_x", 4},
    [CO_HIDDEN_BLOCK_COUNT_Y] = {"block_count_y", 4},
    [CO_HIDDEN_BLOCK_COUNT_Z] = {"block_count_z", 4},
    [CO_HIDDEN_GROUP_SIZE_X] = {"group_size_x", 2},
    [CO_HIDDEN_GROUP_SIZE_Y] = {"group_size_y", 2},
    [CO_HIDDEN_GROUP_SIZE_Z] = {"group_size_z", 2},
    [CO_HIDDEN_REMAINDER_X] = {"remainder_x", 2},
    [CO_HIDDEN_REMAINDER_Y] = {"remainder_y", 2},
    [CO_HIDDEN_REMAINDER_Z] = {"remainder_z", 2},
    [CO_HIDDEN_GRID_DIMS] = {"grid_dims", 2},
    [CO_HIDDEN_DYNAMIC_LDS_SIZE] = {"dynamic_lds_size", 4},
    [CO_HIDDEN_PRINTF_BUFFER] = {"printf_buffer", 8},
    [CO_HIDDEN_HOSTCALL_BUFFER] = {"hostcall_buffer", 8},
    [CO_HIDDEN_MULTIGRID_SYNC] = {"multigrid_sync_arg", 8},
    [CO_HIDDEN_HEAP] = {"heap_v1", 8},
    [CO_HIDDEN_PRIVATE_BASE] = {"private_base", 4},
    [CO_HIDDEN_SHARED_BASE] = {"shared_base", 4},
    [CO_HIDDEN_QUEUE] = {"queue_ptr", 8},
};

struct reader {
    struct co_cursor cursor;
    const struct co_elf *elf;
    struct co_metadata *metadata;
    const char *kernel_name; /* of the kernel being read, for the message */
    uint64_t arguments_end;  /* of that kernel, hidden ones included */
    char *next_string;       /* in `metadata->strings` */
};

static void add_hidden(struct reader *reader, struct co_kernel *kernel, struct co_text kind, struct co_argument place)
{
    for (unsigned i = 0; i < CO_HIDDEN_COUNT; i++) {
        if (!co_text_is(kind, hidden_kinds[i].name))
            continue;
        if (place.size != hidden_kinds[i].size)
            co_cursor_fail(&reader->cursor, "a hidden argument has the wrong size");
        kernel->hidden_mask |= 1U << i;
        kernel->hidden_offset[i] = place.offset;
        return;
    }
}

static void add_explicit(struct reader *reader, struct co_kernel *kernel, struct co_argument place)
{
    struct co_metadata *metadata = reader->metadata;
    if (!co_cursor_reserved(&reader->cursor, ARRAY_RESERVE(metadata->arguments, metadata->argument_capacity,
                                                           metadata->argument_count + 1)))
        return;

    metadata->arguments[metadata->argument_count++] = place;
    kernel->argument_count++;
    kernel->explicit_size = max_u64(kernel->explicit_size, place.offset + place.size);
}

static void read_argument(struct reader *reader, struct co_kernel *kernel)
{
    struct co_cursor *cursor = &reader->cursor;
    struct co_argument place = {ABSENT, ABSENT};
    struct co_text kind = {"", 0};

    for (uint32_t left = co_cursor_map(cursor); left > 0 && !cursor->fault; left--) {
        struct co_text key = co_cursor_text(cursor);
        if (co_text_is(key, ".offset"))
            place.offset = co_cursor_number(cursor);
        else if (co_text_is(key, ".size"))
            place.size = co_cursor_number(cursor);
        else if (co_text_is(key, ".value_kind"))
            kind = co_cursor_text(cursor);
        else
            co_cursor_skip(cursor);
    }
    if (place.offset == ABSENT || place.size == ABSENT || kind.length == 0)
        co_cursor_fail(cursor, "an argument lacks its offset, size or kind");
    reader->arguments_end = max_u64(reader->arguments_end, (uint64_t)place.offset + place.size);

    size_t prefix = strlen(HIDDEN_PREFIX);
    if (kind.length > prefix && memcmp(kind.data, HIDDEN_PREFIX, prefix) == 0)
        add_hidden(reader, kernel, (struct co_text){kind.data + prefix, kind.length - prefix}, place);
    else
        add_explicit(reader, kernel, place);
}

static enum co_kernel_kind read_kind(struct co_cursor *cursor)
{
    struct co_text kind = co_cursor_text(cursor);

    if (co_text_is(kind, "init"))
        return CO_KERNEL_INIT;
    return co_text_is(kind, "fini") ? CO_KERNEL_FINI : CO_KERNEL_NORMAL;
}

/* Where the number under `key` goes, or NULL. */
static uint32_t *number_field(struct co_kernel *kernel, struct co_text key)
{
    static const struct {
        const char *key;
        size_t offset;
    } fields[] = {
        {".kernarg_segment_size", offsetof(struct co_kernel, kernarg_size)},
        {".kernarg_segment_align", offsetof(struct co_kernel, kernarg_align)},
        {".group_segment_fixed_size", offsetof(struct co_kernel, group_size)},
        {".private_segment_fixed_size", offsetof(struct co_kernel, private_size)},
        {".max_flat_workgroup_size", offsetof(struct co_kernel, max_block_size)},
        {".wavefront_size", offsetof(struct co_kernel, wave_size)},
        {".sgpr_count", offsetof(struct co_kernel, sgpr_count)},
        {".vgpr_count", offsetof(struct co_kernel, vgpr_count)},
        {".agpr_count", offsetof(struct co_kernel, agpr_count)},
        {".sgpr_spill_count", offsetof(struct co_kernel, sgpr_spill_count)},
        {".vgpr_spill_count", offsetof(struct co_kernel, vgpr_spill_count)},
    };

    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        if (co_text_is(key, fields[i].key))
            return (uint32_t *)((char *)kernel + fields[i].offset);
    return NULL;
}

static void read_kernel_field(struct reader *reader, struct co_kernel *kernel)
{
    struct co_cursor *cursor = &reader->cursor;
    struct co_text key = co_cursor_text(cursor);
    uint32_t *number = number_field(kernel, key);

    if (number)
        *number = co_cursor_number(cursor);
    else if (co_text_is(key, ".name"))
        reader->kernel_name = kernel->name = co_cursor_string(&reader->cursor, &reader->next_string);
    else if (co_text_is(key, ".symbol"))
        kernel->symbol = co_cursor_string(&reader->cursor, &reader->next_string);
    else if (co_text_is(key, ".kind"))
        kernel->kind = read_kind(cursor);
    else if (co_text_is(key, ".uses_dynamic_stack"))
        kernel->dynamic_stack = co_cursor_number(cursor) != 0;
    else if (co_text_is(key, ".workgroup_processor_mode"))
        kernel->wgp_mode = co_cursor_number(cursor) != 0;
    else if (co_text_is(key, ".args"))
        for (uint32_t left = co_cursor_array(cursor); left > 0 && !cursor->fault; left--)
            read_argument(reader, kernel);
    else
        co_cursor_skip(cursor);
}

/* What is wrong with a kernel that has been read, or NULL. */
static const char *finish_kernel(const struct reader *reader, struct co_kernel *kernel)
{
    if (!kernel->name || !kernel->symbol || kernel->kernarg_size == ABSENT)
        return "a kernel lacks its name, its symbol or the size of its arguments";

    const struct co_descriptor *descriptor = co_elf_find_descriptor(reader->elf, kernel->symbol);
    if (!descriptor)
        return "its descriptor is not among the symbols";

    /* Assembly kernels state their sizes twice. The GPU goes by the descriptor, so never give it less than that. */
    kernel->group_size = max_u64(kernel->group_size, descriptor->group_size);
    kernel->private_size = max_u64(kernel->private_size, descriptor->private_size);
    kernel->kernarg_size = max_u64(kernel->kernarg_size, descriptor->kernarg_size);

    if (kernel->kernarg_size > CO_MAX_KERNARG_SIZE)
        return "its arguments are past the limit of 1 MiB";
    if (reader->arguments_end > kernel->kernarg_size)
        return "an argument lies outside the kernel's arguments";
    if (__builtin_popcount(kernel->kernarg_align) != 1 || kernel->kernarg_align > MAX_KERNARG_ALIGN)
        return "the alignment of its arguments is not a power of two up to 4096";
    if (kernel->wave_size != 32 && kernel->wave_size != 64)
        return "its wave size is neither 32 nor 64";
    if (kernel->max_block_size == 0 || kernel->max_block_size > MAX_BLOCK_SIZE)
        return "its largest block is not from 1 to 1024";
    return NULL;
}

static void read_kernel(struct reader *reader)
{
    struct co_cursor *cursor = &reader->cursor;
    struct co_metadata *metadata = reader->metadata;
    struct co_kernel kernel = {.kernarg_size = ABSENT, .kernarg_align = 16, .max_block_size = MAX_BLOCK_SIZE};

    reader->arguments_end = 0;
    for (uint32_t left = co_cursor_map(cursor); left > 0 && !cursor->fault; left--)
        read_kernel_field(reader, &kernel);
    kernel.arguments_end = (uint32_t)reader->arguments_end;
    if (cursor->fault)
        return;

    const char *fault = finish_kernel(reader, &kernel);
    if (fault) {
        co_cursor_fail(cursor, fault);
        return;
    }

    if (!co_cursor_reserved(&reader->cursor,
                            ARRAY_RESERVE(metadata->kernels, metadata->kernel_capacity, metadata->kernel_count + 1)))
        return;
    metadata->kernels[metadata->kernel_count++] = kernel;
    reader->kernel_name = NULL;
}

static void read_kernels(struct reader *reader)
{
    uint32_t count = co_cursor_array(&reader->cursor);

    if (reader->metadata->kernel_count + count > CO_MAX_KERNELS)
        co_cursor_fail(&reader->cursor, "it lists more kernels than the limit of 1048576");
    for (; count > 0 && !reader->cursor.fault; count--)
        read_kernel(reader);
}

static void read_formats(struct reader *reader)
{
    struct co_metadata *metadata = reader->metadata;
    uint32_t left = co_cursor_array(&reader->cursor);

    if (metadata->format_count + left > CO_MAX_FORMATS)
        co_cursor_fail(&reader->cursor, "it lists more formats of printf than the limit of 1048576");
    for (; left > 0 && !reader->cursor.fault; left--) {
        if (!co_cursor_reserved(&reader->cursor, ARRAY_RESERVE(metadata->formats, metadata->format_capacity,
                                                               metadata->format_count + 1)))
            return;
        metadata->formats[metadata->format_count++] = co_cursor_string(&reader->cursor, &reader->next_string);
    }
}

static void read_note(struct reader *reader)
{
    struct co_cursor *cursor = &reader->cursor;

    for (uint32_t left = co_cursor_map(cursor); left > 0 && !cursor->fault; left--) {
        struct co_text key = co_cursor_text(cursor);
        if (co_text_is(key, "amdhsa.kernels"))
            read_kernels(reader);
        else if (co_text_is(key, "amdhsa.printf"))
            read_formats(reader);
        else if (co_text_is(key, "amdhsa.target"))
            reader->metadata->target = co_cursor_string(&reader->cursor, &reader->next_string);
        else
            co_cursor_skip(cursor);
    }
}

/* Points each kernel at its arguments. This is done last, because their array moves while it grows. */
static void attach_arguments(struct co_metadata *metadata)
{
    size_t first = 0;

    for (size_t i = 0; metadata->arguments && i < metadata->kernel_count; i++) {
        metadata->kernels[i].arguments = metadata->arguments + first;
        first += metadata->kernels[i].argument_count;
    }
}

enum co_status co_metadata_read(const struct co_elf *elf, struct co_metadata *metadata, struct co_error *error)
{
    struct reader reader = {.elf = elf, .metadata = metadata};
    size_t total = 1;

    if (elf->metadata_count == 0 && elf->descriptor_count > 0)
        return co_damaged(error, "the code object has kernels but no metadata note");
    for (size_t i = 0; i < elf->metadata_count; i++)
        total += elf->metadata[i].size;
    reader.next_string = metadata->strings = malloc(total);
    if (!metadata->strings)
        return co_no_memory(error);

    for (size_t i = 0; i < elf->metadata_count && !reader.cursor.fault; i++) {
        reader.cursor = (struct co_cursor){.data = elf->metadata[i].data, .size = elf->metadata[i].size};
        read_note(&reader);
    }

    if (reader.cursor.out_of_memory)
        return co_no_memory(error);
    if (reader.cursor.fault && reader.kernel_name)
        return co_damaged(error, "the metadata of kernel %.400s is damaged: %s", reader.kernel_name,
                          reader.cursor.fault);
    if (reader.cursor.fault)
        return co_damaged(error, "the code object's metadata is damaged: %s", reader.cursor.fault);
    attach_arguments(metadata);
    return CO_OK;
}

void co_metadata_release(struct co_metadata *metadata)
{
    free(metadata->kernels);
    free(metadata->arguments);
    free((void *)metadata->formats);
    free(metadata->strings);
}
