#include "hip-run/timeline.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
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

/* Something of one process that later records refer to. */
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
    struct json json;
    void *known;
    int64_t last_id;
    int64_t last_arrow;
};

static int compare_keys(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(struct key));
}

/* It is all zero when it is new. */
static struct known *recall(struct writer *writer, enum kind kind, int32_t process, uint64_t number)
{
    struct known wanted = {.key = {kind, process, number}};
    void *found = tfind(&wanted, &writer->known, compare_keys);
    if (!found)
        found = cli_need(
            tsearch(memcpy(cli_need(malloc(sizeof(wanted))), &wanted, sizeof(wanted)), &writer->known, compare_keys));
    return *(struct known **)found;
}

/* The C++ runtime is loaded only here, so that it costs nothing to start hip-run. */
static char *readable_name(const char *name)
{
    static char *(*demangle)(const char *name, char *buffer, size_t *length, int *status);
    if (strncmp(name, "_Z", 2) != 0)
        return cli_need(strdup(name));
    void *library = demangle ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY);
    if (library)
        demangle = dlsym(library, "__cxa_demangle");
    char *demangled = demangle ? demangle(name, NULL, NULL, NULL) : NULL;
    return demangled ? demangled : cli_need(strdup(name));
}

static void open_event(struct json *json, const char *phase, const char *name, struct track track)
{
    json_open_object(json, NULL);
    json_string(json, "ph", phase);
    json_string(json, "name", name);
    json_integer(json, "pid", track.process);
    json_integer(json, "tid", track.thread);
}

static void write_time(struct writer *writer, uint64_t time)
{
    json_number(&writer->json, "ts", (double)(int64_t)(time - writer->records->origin) / 1000);
}

static void write_track_name(struct json *json, const char *what, struct track track, const char *name)
{
    open_event(json, "M", what, track);
    json_open_object(json, "args");
    json_string(json, "name", name);
    json_close_object(json);
    json_close_object(json);
}

__attribute__((format(printf, 3, 4))) static void write_phrase(struct json *json, const char *key, const char *format,
                                                               ...)
{
    char text[PHRASE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    json_string(json, key, text);
}

static struct track thread_of(const struct timeline_record *record)
{
    return (struct track){record->process, record->thread};
}

static void write_text_at(struct writer *writer, const char *key, uint64_t place)
{
    struct record text;
    if (records_read(writer->records, place, TIMELINE_TEXT, &text))
        json_string(&writer->json, key, text.text);
}

/* A call that never returned has a beginning and no end. */
static void write_call(struct writer *writer, const struct timeline_call *call, const char *name)
{
    struct json *json = &writer->json;
    bool returned = call->span.end != 0;
    uint64_t duration = max_u64(call->span.end, call->span.start) - call->span.start;

    open_event(json, returned ? "X" : "B", name, thread_of(&call->record));
    json_string(json, "cat", "call");
    write_time(writer, call->span.start);
    if (returned) {
        json_number(json, "dur", (double)duration / 1000);
        json_open_object(json, "args");
        write_text_at(writer, "arguments", call->arguments);
        write_text_at(writer, "result", call->result);
        json_close_object(json);
        summary_add(writer->summary, SUMMARY_CALLS, name, duration, 0);
    } else {
        summary_add_unfinished(writer->summary, SUMMARY_CALLS, name);
    }
    json_close_object(json);
}

static struct known *stream_of(struct writer *writer, const struct timeline_work *work)
{
    char name[PHRASE_BYTES];
    struct known *gpu = recall(writer, GPU, work->record.process, work->device);
    if (!gpu->track.process) {
        gpu->track.process = gpu->track.thread = ++writer->last_id;
        snprintf(name, sizeof(name), "GPU %" PRIu32 " of process %" PRId32, work->device, work->record.process);
        write_track_name(&writer->json, "process_name", gpu->track, name);
    }

    struct known *stream = recall(writer, STREAM, work->record.process, work->stream);
    if (stream->track.process != gpu->track.process) {
        stream->track = (struct track){gpu->track.process, ++writer->last_id};
        if (work->handle == 0 || work->handle == UINT64_MAX)
            snprintf(name, sizeof(name), "%s", work->handle ? "Cooperative launches" : "Null stream");
        else
            snprintf(name, sizeof(name), "Stream %#" PRIx64, work->handle);
        write_track_name(&writer->json, "thread_name", stream->track, name);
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

static void write_details(struct json *json, const struct timeline_work *work)
{
    json_open_object(json, "args");
    if (work->action == TIMELINE_LAUNCH) {
        const uint32_t *block = work->launch.block;
        write_phrase(json, "grid", "%" PRIu64 "x%" PRIu64 "x%" PRIu64, blocks(work, 0), blocks(work, 1),
                     blocks(work, 2));
        write_phrase(json, "block", "%" PRIu32 "x%" PRIu32 "x%" PRIu32, block[0], block[1], block[2]);
        json_integer(json, "shared_bytes", work->launch.shared_bytes);
        json_integer(json, "scratch_bytes", work->launch.scratch_bytes);
    } else if (work->action == TIMELINE_COPY || work->action == TIMELINE_FILL) {
        json_integer(json, "bytes", (int64_t)work->transfer.bytes);
        write_phrase(json, "to", "%#" PRIx64, work->transfer.to);
        if (work->transfer.from)
            write_phrase(json, "from", "%#" PRIx64, work->transfer.from);
        json_string(json, "by", work->transfer.by_engine ? "DMA" : "kernel");
    } else if (work->transfer.to) {
        write_phrase(json, "address", "%#" PRIx64, work->transfer.to);
    }
    if (!work->span.end)
        json_bool(json, "unfinished", true);
    json_close_object(json);
}

/* Each end belongs to the slice that holds its time. */
static void write_arrow_end(struct writer *writer, const char *phase, struct track track, uint64_t time)
{
    open_event(&writer->json, phase, "queued", track);
    json_string(&writer->json, "cat", "queued");
    json_string(&writer->json, "bp", "e");
    json_integer(&writer->json, "id", writer->last_arrow);
    write_time(writer, time);
    json_close_object(&writer->json);
}

static void write_work(struct writer *writer, const struct timeline_work *work)
{
    static const char *const categories[TIMELINE_ACTIONS] = {"kernel", "copy", "fill", "value", "value", "value"};
    struct json *json = &writer->json;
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

    open_event(json, "X", name, stream->track);
    json_string(json, "cat", categories[work->action]);
    write_time(writer, start);
    json_number(json, "dur", (double)duration / 1000);
    write_details(json, work);
    json_close_object(json);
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
        write_track_name(&writer->json, type == TIMELINE_PROCESS ? "process_name" : "thread_name",
                         thread_of(&record->head), record->text);
    else if (type == TIMELINE_CALL)
        write_call(writer, &record->call, record->text);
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
    struct writer writer = {records, summary, {.file = file, .indented_depth = 2}, .last_id = FIRST_OWN_ID};
    struct record record;

    json_open_object(&writer.json, NULL);
    json_open_array(&writer.json, "traceEvents");
    for (uint64_t place = 0; !ferror(file) && records_next(records, &place, &record);)
        write_record(&writer, &record);
    json_close_array(&writer.json);
    summary_write(summary, &writer.json, "summary");
    json_close_object(&writer.json);
    tdestroy(writer.known, forget);
}
