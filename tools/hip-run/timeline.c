#include "hip-run/timeline.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/demangle.h"
#include "util/macros.h"

enum {
    /* The format has only processes and threads, so GPUs and streams get ids above any that Linux gives. */
    FIRST_OWN_ID = 1 << 23,
    PHRASE_BYTES = 96
};

struct track {
    int64_t process, thread;
};

enum kind {
    KERNEL,
    GPU,
    STREAM
};

/* A kernel, GPU or stream of one process, which later records refer to by number. */
struct known {
    struct key {
        int64_t kind, process;
        uint64_t number;
    } key;
    char *name;         /* of a kernel */
    struct track track; /* of a GPU or a stream */
    uint64_t free_from; /* of a stream: when its last work ended */
};

struct writer {
    struct records *records;
    struct summary *summary;
    struct json_list events;
    void *known;
    int64_t last_id;
    int64_t last_arrow;
    int64_t last_range;
};

static int compare_keys(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(struct key));
}

/* Finds what is known under that key, or adds an entry that is all zeros. */
static struct known *recall(struct writer *writer, enum kind kind, int32_t process, uint64_t number)
{
    struct known wanted = {.key = {kind, process, number}};
    void *found = tfind(&wanted, &writer->known, compare_keys);
    if (!found)
        found = cli_need(
            tsearch(memcpy(cli_need(malloc(sizeof(wanted))), &wanted, sizeof(wanted)), &writer->known, compare_keys));
    return *(struct known **)found;
}

static char *readable_name(const char *name)
{
    char *demangled = demangle(name);
    return demangled ? demangled : cli_need(strdup(name));
}

static json_t *new_event(const char *phase, const char *name, struct track track)
{
    return json_pack("{s:s, s:o, s:I, s:I}", "ph", phase, "name", json_text(name), "pid", (json_int_t)track.process,
                     "tid", (json_int_t)track.thread);
}

static json_t *new_timed_event(const struct writer *writer, const char *phase, const char *name, struct track track,
                               const char *category, uint64_t time)
{
    json_t *event = new_event(phase, name, track);
    json_object_set_new(event, "cat", json_string(category));
    json_object_set_new(event, "ts", json_figure((double)(int64_t)(time - writer->records->origin) / 1000));
    return event;
}

static void write_track_name(struct writer *writer, const char *what, struct track track, const char *name)
{
    json_t *event = new_event("M", what, track);
    json_object_set_new(event, "args", json_pack("{s:o}", "name", json_text(name)));
    json_list_add(&writer->events, event);
}

static struct track thread_of(const struct timeline_record *record)
{
    return (struct track){record->process, record->thread};
}

static json_t *text_at(struct writer *writer, uint64_t place)
{
    struct record text;
    return records_read(writer->records, place, TIMELINE_TEXT, &text) ? json_text(text.text) : NULL;
}

/* A call that never returned has a beginning and no end. */
static void write_call(struct writer *writer, const struct timeline_call *call, const char *name)
{
    bool returned = call->span.end != 0;
    uint64_t duration = max_u64(call->span.end, call->span.start) - call->span.start;

    json_t *event =
        new_timed_event(writer, returned ? "X" : "B", name, thread_of(&call->record), "call", call->span.start);
    if (returned) {
        json_object_set_new(event, "dur", json_figure((double)duration / 1000));
        json_object_set_new(event, "args",
                            json_pack("{s:o*, s:o*}", "arguments", text_at(writer, call->arguments), "result",
                                      text_at(writer, call->result)));
        summary_add(writer->summary, SUMMARY_CALLS, name, duration, 0);
    } else {
        summary_add_unfinished(writer->summary, SUMMARY_CALLS, name);
    }
    json_list_add(&writer->events, event);
}

/* Started ranges may overlap in any way, so they are the format's asynchronous events, with their own tracks. */
static void write_range_end(struct writer *writer, const char *phase, const struct record *record, uint64_t time)
{
    json_t *event = new_timed_event(writer, phase, record->text, thread_of(&record->head), "range", time);
    json_object_set_new(event, "id2", json_pack("{s:o}", "local", json_sprintf("%#" PRIx64, writer->last_range)));
    json_list_add(&writer->events, event);
}

static void write_range(struct writer *writer, const struct record *record)
{
    const struct timeline_span *span = &record->range.span;
    struct track track = thread_of(&record->head);
    uint64_t duration = max_u64(span->end, span->start) - span->start;

    if (record->range.kind == TIMELINE_MARK) {
        json_list_add(&writer->events, new_timed_event(writer, "i", record->text, track, "mark", span->start));
        return;
    }
    if (record->range.kind == TIMELINE_PUSHED) {
        json_t *event = new_timed_event(writer, span->end ? "X" : "B", record->text, track, "range", span->start);
        if (span->end)
            json_object_set_new(event, "dur", json_figure((double)duration / 1000));
        json_list_add(&writer->events, event);
    } else {
        writer->last_range++;
        write_range_end(writer, "b", record, span->start);
        if (span->end)
            write_range_end(writer, "e", record, span->start + duration);
    }

    if (span->end)
        summary_add(writer->summary, SUMMARY_RANGES, record->text, duration, 0);
    else
        summary_add_unfinished(writer->summary, SUMMARY_RANGES, record->text);
}

static struct known *stream_of(struct writer *writer, const struct timeline_work *work)
{
    char name[PHRASE_BYTES];
    struct known *gpu = recall(writer, GPU, work->record.process, work->device);
    if (!gpu->track.process) {
        gpu->track.process = gpu->track.thread = ++writer->last_id;
        snprintf(name, sizeof(name), "GPU %" PRIu32 " of process %" PRId32, work->device, work->record.process);
        write_track_name(writer, "process_name", gpu->track, name);
    }

    struct known *stream = recall(writer, STREAM, work->record.process, work->stream);
    if (stream->track.process != gpu->track.process) {
        stream->track = (struct track){gpu->track.process, ++writer->last_id};
        if (work->handle == 0 || work->handle == UINT64_MAX)
            snprintf(name, sizeof(name), "%s", work->handle ? "Cooperative launches" : "Null stream");
        else
            snprintf(name, sizeof(name), "Stream %#" PRIx64, work->handle);
        write_track_name(writer, "thread_name", stream->track, name);
    }
    return stream;
}

static const char *home_name(int32_t device)
{
    if (device == TIMELINE_MANAGED)
        return "managed";
    return device == TIMELINE_HOST ? "host" : "device";
}

static const char *work_name(struct writer *writer, const struct timeline_work *work, char phrase[PHRASE_BYTES])
{
    static const char *const names[TIMELINE_ACTIONS] = {
        [TIMELINE_FILL] = "Fill",
        [TIMELINE_WAIT_VALUE] = "Wait for a value",
        [TIMELINE_WRITE_VALUE] = "Write a value",
        [TIMELINE_PREPARE_GRID] = "Prepare a grid's barrier",
    };
    if (work->action == TIMELINE_LAUNCH) {
        const char *name = recall(writer, KERNEL, work->record.process, work->launch.object)->name;
        return name ? name : "An unknown kernel";
    }
    if (work->action != TIMELINE_COPY)
        return names[work->action];

    int32_t to = work->transfer.to_device;
    int32_t from = work->transfer.from_device;
    snprintf(phrase, PHRASE_BYTES, "Copy %s to %s", home_name(from),
             to >= 0 && from >= 0 && to != from ? "peer" : home_name(to));
    return phrase;
}

static uint64_t blocks(const struct timeline_work *work, int axis)
{
    return div_round_up(work->launch.grid[axis], max_u64(work->launch.block[axis], 1));
}

static json_t *details(const struct timeline_work *work)
{
    json_t *args = json_object();
    if (work->action == TIMELINE_LAUNCH) {
        const uint32_t *block = work->launch.block;
        json_object_set_new(
            args, "grid",
            json_sprintf("%" PRIu64 "x%" PRIu64 "x%" PRIu64, blocks(work, 0), blocks(work, 1), blocks(work, 2)));
        json_object_set_new(args, "block",
                            json_sprintf("%" PRIu32 "x%" PRIu32 "x%" PRIu32, block[0], block[1], block[2]));
        json_object_set_new(args, "shared_bytes", json_integer(work->launch.shared_bytes));
        json_object_set_new(args, "scratch_bytes", json_integer(work->launch.scratch_bytes));
    } else if (work->action == TIMELINE_COPY || work->action == TIMELINE_FILL) {
        json_object_set_new(args, "bytes", json_integer((json_int_t)work->transfer.bytes));
        json_object_set_new(args, "to", json_sprintf("%#" PRIx64, work->transfer.to));
        if (work->transfer.from)
            json_object_set_new(args, "from", json_sprintf("%#" PRIx64, work->transfer.from));
        json_object_set_new(args, "by", json_string(work->transfer.by_engine ? "DMA" : "kernel"));
    } else if (work->transfer.to) {
        json_object_set_new(args, "address", json_sprintf("%#" PRIx64, work->transfer.to));
    }
    if (!work->span.end)
        json_object_set_new(args, "unfinished", json_true());
    return args;
}

/* A viewer attaches each end of an arrow to the slice that holds its time. */
static void write_arrow_end(struct writer *writer, const char *phase, struct track track, uint64_t time)
{
    json_t *event = new_timed_event(writer, phase, "queued", track, "queued", time);
    json_object_set_new(event, "bp", json_string("e"));
    json_object_set_new(event, "id", json_integer(writer->last_arrow));
    json_list_add(&writer->events, event);
}

static void write_work(struct writer *writer, const struct timeline_work *work)
{
    static const char *const categories[TIMELINE_ACTIONS] = {"kernel", "copy", "fill", "value", "value", "value"};
    struct known *stream = stream_of(writer, work);
    struct record caller;
    bool called = records_read(writer->records, work->call, TIMELINE_CALL, &caller);
    char phrase[PHRASE_BYTES];
    const char *name = work_name(writer, work, phrase);

    /*
     * The two clocks agree to a few microseconds only, and viewers drop slices that overlap. So work is moved, with its
     * length kept, to behind the start of its call and the end of the work before it.
     */
    uint64_t earliest = max_u64(stream->free_from, called ? caller.call.span.start + 1 : writer->records->origin);
    uint64_t start = work->span.end ? max_u64(work->span.start, earliest) : earliest;
    uint64_t duration = work->span.end ? max_u64(work->span.end, work->span.start) - work->span.start : 0;
    stream->free_from = start + duration + 1;

    json_t *event = new_timed_event(writer, "X", name, stream->track, categories[work->action], start);
    json_object_set_new(event, "dur", json_figure((double)duration / 1000));
    json_object_set_new(event, "args", details(work));
    json_list_add(&writer->events, event);
    if (called) {
        writer->last_arrow++;
        write_arrow_end(writer, "s", thread_of(&caller.head), caller.call.span.start);
        write_arrow_end(writer, "f", stream->track, start);
    }

    bool moves = work->action == TIMELINE_COPY || work->action == TIMELINE_FILL;
    if (work->span.end)
        summary_add(writer->summary, SUMMARY_GPU, name, duration, moves ? work->transfer.bytes : 0);
    else
        summary_add_unfinished(writer->summary, SUMMARY_GPU, name);
}

static void name_kernel(struct writer *writer, const struct record *record)
{
    struct known *kernel = recall(writer, KERNEL, record->head.process, record->kernel.object);
    free(kernel->name);
    kernel->name = readable_name(record->text);
}

static void write_record(struct writer *writer, const struct record *record)
{
    uint32_t type = record->head.type;
    if (type == TIMELINE_PROCESS || type == TIMELINE_THREAD)
        write_track_name(writer, type == TIMELINE_PROCESS ? "process_name" : "thread_name", thread_of(&record->head),
                         record->text);
    else if (type == TIMELINE_CALL)
        write_call(writer, &record->call, record->text);
    else if (type == TIMELINE_RANGE)
        write_range(writer, record);
    else if (type == TIMELINE_KERNEL)
        name_kernel(writer, record);
    else if (type == TIMELINE_WORK && record->work.action < TIMELINE_ACTIONS)
        write_work(writer, &record->work);
}

static void forget(void *known)
{
    free(((struct known *)known)->name);
    free(known);
}

void timeline_write(struct records *records, FILE *file, struct summary *summary)
{
    struct writer writer = {records, summary, json_list_open(file, NULL, "traceEvents"), .last_id = FIRST_OWN_ID};
    struct record record;

    for (uint64_t place = 0; !ferror(file) && records_next(records, &place, &record);)
        write_record(&writer, &record);
    json_list_close(&writer.events, json_pack("{s:o}", "summary", summary_json(summary)));
    fputc('\n', file);
    tdestroy(writer.known, forget);
}
