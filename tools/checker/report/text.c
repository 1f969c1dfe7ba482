#include "checker/report/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checker/report/names.h"
#include "checker/report/printable.h"
#include "checker/report/support.h"

/* A template's name can fill screens. The JSON report has all of it. */
#define NAME "%.2000s"

__attribute__((format(printf, 2, 3))) static void add(FILE *out, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    make_printable(report_need(length < 0 ? NULL : text));
    fputs(text, out);
    free(text);
}

static void new_line(FILE *out)
{
    fputs("\n    ", out);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void add_position(FILE *out, const struct frame *frame)
{
    if (frame->file && frame->line)
        add(out, "at %s:%u", frame->file, frame->line);
    else if (frame->file)
        add(out, "at %s, in code that the optimizer merged from several lines", frame->file);
    else if (frame->binary)
        add(out, "at %s+%#" PRIx64, frame->binary, frame->offset);
    else
        add(out, "at code offset %#" PRIx64 " (build with -g for source lines)", frame->offset);
}

static void add_stack(FILE *out, const struct stack *stack)
{
    /* The line above gives one frame's position. A kernel's stack without source lines has only offsets to add. */
    if (stack->count == 1 || (!stack->frames[0].file && !stack->frames[0].binary))
        return;
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        new_line(out);
        add(out, "    #%zu " NAME "%s ", i, frame->function ? frame->function : "??",
            frame->inlined ? " (inlined)" : "");
        add_position(out, frame);
    }
}

static void add_position_and_stack(FILE *out, const char *separator, const struct stack *stack)
{
    if (stack->count == 0)
        return;
    add(out, "%s", separator);
    add_position(out, stack_own_frame(stack));
    add_stack(out, stack);
}

static void add_queue(FILE *out, const struct report_place *place)
{
    if (place->node)
        add(out, " (%s)", place->node);
    if (place->stream == REPORT_STREAM_NULL)
        add(out, " on the null stream");
    else if (place->stream == REPORT_STREAM_PER_THREAD)
        add(out, " on a per-thread stream");
    else if (place->stream == REPORT_STREAM_CREATED)
        add(out, " on stream %u", place->stream_number);
    if (place->has_device)
        add(out, " %s device %d", place->stream == REPORT_STREAM_UNKNOWN ? "on" : "of", place->device);
}

static void add_thread(FILE *out, const struct finding_place *place)
{
    const struct report_place *given = place->given;

    if (given->has_thread || place->device_stack.count > 0)
        new_line(out);
    if (given->has_thread)
        add(out, "by block (%u,%u,%u), thread (%u,%u,%u)", given->block[0], given->block[1], given->block[2],
            given->thread[0], given->thread[1], given->thread[2]);
    add_position_and_stack(out, given->has_thread ? ", " : "", &place->device_stack);
}

/* `preposition` leads to the kernel or call. Places of one launch, as in a race between its waves, give it once. */
static void add_place(FILE *out, const char *preposition, const struct finding_place *place, bool with_launch)
{
    const struct report_place *given = place->given;

    if (!given->role && !report_place_is_known(given))
        return;
    new_line(out);
    if (given->role)
        add(out, "%s ", given->role);
    if (place->kernel)
        add(out, "%s kernel " NAME, preposition, place->kernel);
    else if (given->call)
        add(out, "%s %s", preposition, given->call);
    else
        add(out, "%s %s", preposition, given->pc ? "a kernel" : "host code");
    add_queue(out, given);
    add_thread(out, place);

    if (!place->kernel && !given->pc) {
        add_position_and_stack(out, " ", &place->host_stack);
    } else if (with_launch && place->host_stack.count > 0) {
        new_line(out);
        add(out, "launched%s%s", given->call ? " by " : "", given->call ? given->call : "");
        add_position_and_stack(out, " ", &place->host_stack);
    }
}

static void add_block(FILE *out, const struct report_memory *memory)
{
    add(out, "%s", memory->what);
    if (memory->variable)
        add(out, " " NAME, name_readable(memory->variable));
    add(out, " of %" PRIu64 " byte%s at %#" PRIx64, memory->size, plural(memory->size), memory->base);
    if (memory->has_device)
        add(out, " on device %d", memory->device);
}

static void add_address(FILE *out, const struct report *report)
{
    const struct report_memory *memory = &report->memory;
    uint64_t address = memory->address;
    uint64_t end = memory->base + memory->size;

    add(out, "address 0x%" PRIx64 " ", address);
    if (!memory->what)
        add(out, "is not in or near any allocation");
    else if (address < memory->base)
        add(out, "is %" PRIu64 " byte%s before ", memory->base - address, plural(memory->base - address));
    else if (address >= end)
        add(out, "is %" PRIu64 " byte%s past the end of ", address - end, plural(address - end));
    else if (report->kind == REPORT_OUT_OF_BOUNDS && memory->access_size > end - address)
        add(out, "is at offset %" PRIu64 ", so the access runs %" PRIu64 " byte%s past the end of ",
            address - memory->base, memory->access_size - (end - address),
            plural(memory->access_size - (end - address)));
    else
        add(out, "is at offset %" PRIu64 " of ", address - memory->base);
}

static void add_memory(FILE *out, const struct finding *finding, bool block_was_named)
{
    const struct report_memory *memory = &finding->given->memory;

    if (!block_was_named && (memory->has_address || memory->what)) {
        new_line(out);
        if (memory->has_address)
            add_address(out, finding->given);
        if (memory->what)
            add_block(out, memory);
    }
    add_place(out, "made by", &finding->made, true);
    add_place(out, "freed by", &finding->freed, true);
}

char *text_with_heading(const struct finding *finding, const char *heading)
{
    const struct report *report = finding->given;
    bool names_block = report->kind == REPORT_LEAK && report->memory.what;
    char *text = NULL;
    size_t size = 0;
    FILE *out = report_need(open_memstream(&text, &size));

    add(out, "%s", heading);
    if (names_block) {
        add(out, " of ");
        add_block(out, &report->memory);
    }
    for (size_t i = report_place_is_known(&report->at) ? 0 : 1; i < finding->place_count; i++) {
        const struct finding_place *place = &finding->places[i];
        bool next_has_same_launch = i + 1 < finding->place_count && place[1].kernel == place->kernel &&
                                    place[1].given->site.id == place->given->site.id;
        add_place(out, "in", place, !next_has_same_launch);
    }
    add_memory(out, finding, names_block);
    if (report->note) {
        new_line(out);
        add(out, "%s", report->note);
    }
    return report_need(fclose(out) == 0 ? text : NULL);
}

char *text_of_finding(const struct finding *finding)
{
    char *heading = report_format("%s: %s", report_kind_severity(finding->given->kind), finding->message);
    char *text = text_with_heading(finding, heading);

    free(heading);
    return text;
}
