#include "checker/report/record.h"

#include <inttypes.h>
#include <stdlib.h>

#include "checker/report/names.h"
#include "checker/report/selection.h"

/* What is not known is left out. */
static void set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_text(text));
}

static void set_number(json_t *object, const char *key, bool is_known, uint64_t number)
{
    if (is_known)
        json_object_set_new(object, key, json_integer((json_int_t)number));
}

/* Addresses are strings, since many readers of JSON keep only 53 bits of a number. */
static void set_address(json_t *object, const char *key, uint64_t address)
{
    json_object_set_new(object, key, json_sprintf("0x%" PRIx64, address));
}

static json_t *record_of_frame(const struct frame *frame)
{
    json_t *record = json_object();
    char *path = frame_path(frame);

    set_text(record, "function", frame->function);
    set_text(record, "file", path);
    set_number(record, "line", frame->line, frame->line);
    set_number(record, "column", frame->column, frame->column);
    json_object_set_new(record, "inlined", json_boolean(frame->inlined));
    set_text(record, "binary", frame->binary);
    set_address(record, "offset", frame->offset);
    free(path);
    return record;
}

static void set_stack(json_t *object, const char *key, const struct stack *stack)
{
    json_t *frames = json_array();

    for (size_t i = 0; i < stack->count; i++)
        json_array_append_new(frames, record_of_frame(&stack->frames[i]));
    json_object_set_new(object, key, frames);
}

static void set_triple(json_t *object, const char *key, const uint32_t value[3])
{
    json_object_set_new(object, key,
                        json_pack("[I, I, I]", (json_int_t)value[0], (json_int_t)value[1], (json_int_t)value[2]));
}

static json_t *record_of_place(const struct finding_place *place)
{
    const struct report_place *given = place->given;
    const struct frame *own = stack_own_frame(place->device_stack.count ? &place->device_stack : &place->host_stack);
    json_t *record = json_object();

    set_text(record, "role", given->role);
    set_text(record, "kernel", place->kernel);
    set_text(record, "mangled_kernel", given->kernel);
    set_text(record, "call", given->call);
    set_text(record, "node", given->node);
    set_number(record, "device", given->has_device, given->device);
    set_number(record, "stream", given->stream == REPORT_STREAM_CREATED, given->stream_number);
    if (given->stream == REPORT_STREAM_NULL || given->stream == REPORT_STREAM_PER_THREAD)
        set_text(record, "stream", given->stream == REPORT_STREAM_NULL ? "null" : "per-thread");
    if (given->has_thread) {
        set_triple(record, "block", given->block);
        set_triple(record, "thread", given->thread);
    }
    if (own)
        json_object_set_new(record, "source", record_of_frame(own));
    set_stack(record, "device_stack", &place->device_stack);
    set_stack(record, "host_stack", &place->host_stack);
    return record;
}

static json_t *record_of_memory(const struct finding *finding)
{
    const struct report_memory *memory = &finding->given->memory;
    json_t *record = json_object();

    if (memory->has_address)
        set_address(record, "address", memory->address);
    set_number(record, "access_size", memory->access_size, memory->access_size);
    set_text(record, "what", memory->what);
    set_text(record, "variable", memory->variable ? name_readable(memory->variable) : NULL);
    if (memory->what)
        set_address(record, "base", memory->base);
    set_number(record, "size", memory->what, memory->size);
    set_number(record, "device", memory->has_device, memory->device);
    if (report_place_is_known(&memory->made))
        json_object_set_new(record, "made", record_of_place(&finding->made));
    if (report_place_is_known(&memory->freed))
        json_object_set_new(record, "freed", record_of_place(&finding->freed));
    return record;
}

json_t *record_of_finding(const struct finding *finding, const char *text)
{
    const struct report *report = finding->given;
    json_t *record = json_object();
    json_t *places = json_array();
    char *rule = selection_rule_for(finding);

    set_text(record, "kind", report_kinds[report->kind].name);
    set_text(record, "severity", report_kind_severity(report->kind));
    set_text(record, "message", finding->message);
    for (size_t i = 0; i < finding->place_count; i++)
        json_array_append_new(places, record_of_place(&finding->places[i]));
    json_object_set_new(record, "places", places);
    if (report->memory.has_address || report->memory.what)
        json_object_set_new(record, "memory", record_of_memory(finding));
    set_text(record, "note", report->note);
    set_text(record, "text", text);
    set_text(record, "suppression", rule);
    free(rule);
    return record;
}
