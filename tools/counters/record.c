#include "counters/record.h"

#include <inttypes.h>
#include <stdlib.h>

#include "checker/report/device_code.h"
#include "checker/report/names.h"
#include "checker/report/source.h"
#include "checker/report/spool.h"
#include "checker/report/support.h"
#include "util/array.h"

/* A source line, or without debug information one instruction. */
struct line {
    struct frame frame;
    struct counts counts;
};

struct lines {
    struct line *items;
    size_t count;
    size_t capacity;
};

static json_t *json_of_counts(const struct counts *counts)
{
    json_t *object = json_object();

#define SET(name) json_object_set_new(object, #name, json_integer((json_int_t)counts->name));
    FOR_EACH_COUNT(SET)
#undef SET
    return object;
}

static bool is_wasteful(const struct counts *counts)
{
    return counts->extra_cache_lines || counts->bank_conflicts || counts->divergent_branches || counts->scratch_bytes;
}

static void add_instruction(struct lines *lines, const struct table_row *row)
{
    struct stack stack;

    stack.count = 0;
    device_code_add_frames(row->pc, &stack);
    const struct frame *frame = stack_own_frame(&stack);

    /* Without source lines, a row for every instruction would bury the few that matter. */
    if (!frame->file && !is_wasteful(&row->counts))
        return;
    for (size_t i = lines->count; frame->file && i-- > 0;) {
        struct line *line = &lines->items[i];
        if (line->frame.line == frame->line && line->frame.file && strcmp(line->frame.file, frame->file) == 0) {
            counts_add(&line->counts, &row->counts);
            return;
        }
    }
    if (!ARRAY_RESERVE(lines->items, lines->capacity, lines->count + 1))
        report_need(NULL);
    lines->items[lines->count++] = (struct line){*frame, row->counts};
}

/* The key lets hip-run add up a line's counts from several records. */
static void set_line(json_t *object, const struct line *line)
{
    char *path = frame_path(&line->frame);
    uint64_t position = path ? line->frame.line : line->frame.offset;
    char key[24];

    snprintf(key, sizeof(key), "%" PRIx64, hash_number(hash_text(0, path), position));
    json_t *record = path ? json_pack("{s:o, s:I}", "file", json_text(path), "line", (json_int_t)position)
                          : json_pack("{s:o}", "offset", json_sprintf("0x%" PRIx64, position));
    json_object_set_new(record, "counts", json_of_counts(&line->counts));
    json_object_set_new(object, key, record);
    free(path);
}

static void set_counts(json_t *kernel, const struct table *table)
{
    struct lines lines = {0};
    struct counts total = {0};
    json_t *object = json_object();

    for (size_t i = 0; i < table->capacity; i++) {
        if (table->rows[i].pc) {
            counts_add(&total, &table->rows[i].counts);
            add_instruction(&lines, &table->rows[i]);
        }
    }
    for (size_t i = 0; i < lines.count; i++)
        set_line(object, &lines.items[i]);
    free(lines.items);
    json_object_set_new(kernel, "counts", json_of_counts(&total));
    json_object_set_new(kernel, "lines", object);
}

static json_t *json_of_launch(const struct variant *variant)
{
    const struct co_kernel *facts = variant->facts;
    struct occupancy occupancy = occupancy_of_launch(variant->chip, facts, &variant->shape);
    json_t *kernel =
        json_pack("{s:o, s:o, s:s, s:[i, i, i], s:i}", "kernel", json_text(name_readable(facts->name)),
                  "mangled_kernel", json_text(facts->name), "target", variant->chip->name, "block", variant->block[0],
                  variant->block[1], variant->block[2], "wave_size", (int)variant->shape.wave_size);

    json_object_set_new(kernel, "resources",
                        json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}", "vector_registers", (json_int_t)facts->vgpr_count,
                                  "scalar_registers", (json_int_t)facts->sgpr_count, "spilled_vector_registers",
                                  (json_int_t)facts->vgpr_spill_count, "spilled_scalar_registers",
                                  (json_int_t)facts->sgpr_spill_count, "shared_bytes",
                                  (json_int_t)variant->shape.lds_bytes, "scratch_bytes",
                                  (json_int_t)facts->private_size));
    json_object_set_new(kernel, "occupancy",
                        json_pack("{s:i, s:i, s:i, s:s?}", "blocks", (int)occupancy.blocks, "waves",
                                  (int)occupancy.waves, "most_waves", (int)occupancy.most_waves, "limited_by",
                                  occupancy.limited_by));
    return kernel;
}

void record_send(const struct variant *variant)
{
    json_t *kernel = json_of_launch(variant);
    /* Launches that agree in all of that are added up, across GPUs and processes. */
    char *key = report_need(json_dumps(kernel, JSON_COMPACT));

    json_object_set_new(kernel, "launches", json_integer((json_int_t)variant->launches));
    set_counts(kernel, &variant->table);
    spool_write("counters",
                json_pack("{s:o, s:o}", "key", json_sprintf("%" PRIx64, hash_text(0, key)), "kernel", kernel));
    free(key);
}
