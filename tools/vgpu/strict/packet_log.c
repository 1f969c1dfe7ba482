#include "strict/packet_log.h"

#include "base/report.h"
#include "memory/vm.h"
#include "strict/kernel.h"

#include "common/json.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HIDDEN_PREFIX "hidden_"

struct line {
    json_t *object;
    json_t *group; /* what the add functions add to: `object`, or an array or object in it */
    const struct packet *packet;
};

static struct kept_descriptor log_file;

/* `key` is NULL inside an array. It may come from a kernel's metadata, and Jansson refuses one that is not UTF-8. */
static void add(struct line *line, const char *key, json_t *value)
{
    json_t *name = json_text(key);
    if (key)
        json_object_set_new(line->group, json_string_value(name), value);
    else
        json_array_append_new(line->group, value);
    json_decref(name);
}

static void add_text(struct line *line, const char *key, const char *text)
{
    add(line, key, json_text(text));
}

/* Jansson's integers are signed, so a number with its top bit set is written as negative. */
static void add_number(struct line *line, const char *key, uint64_t number)
{
    add(line, key, json_integer((json_int_t)number));
}

static void add_flag(struct line *line, const char *key, bool flag)
{
    add(line, key, json_boolean(flag));
}

static void open_group(struct line *line, const char *key, json_t *group)
{
    add(line, key, group);
    line->group = group;
}

static void close_group(struct line *line)
{
    line->group = line->object;
}

static bool begin_line(struct line *line, const char *event)
{
    if (!vgpu.settings.log_path)
        return false;
    json_t *object = json_pack("{s:s, s:i}", "event", event, "pid", getpid());
    *line = (struct line){.object = object, .group = object};
    return true;
}

/* It is opened again if the program has closed it. -1 when that fails. */
static int log_descriptor(void)
{
    if (descriptor_of(&log_file) >= 0 ||
        descriptor_keep(&log_file, open(vgpu.settings.log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)))
        return log_file.number;
    return -1;
}

/* One write to a file that is open for appending, so that several processes can share it. */
static void end_line(struct line *line)
{
    char *text = require_memory(json_dumps(line->object, JSON_COMPACT));
    size_t size = strlen(text) + 1;
    text[size - 1] = '\n';
    if (write(log_descriptor(), text, size) != (ssize_t)size)
        report_and_exit(EXIT_HOST_FAILURE, "cannot write to the file that VGPU_LOG names: %s", strerror(errno));
    free(text);
    json_decref(line->object);
}

void packet_log_open(void)
{
    const struct settings *settings = &vgpu.settings;
    struct line line;

    json_set_alloc_funcs(allocate, free);
    json_object_seed(1); /* Jansson would otherwise open /dev/urandom, which goes through our own hooks. */
    if (settings->log_path && log_descriptor() < 0)
        report_and_exit(EXIT_BAD_SETTING, "VGPU_LOG=\"%s\" cannot be opened: %s", settings->log_path, strerror(errno));
    if (!begin_line(&line, "start"))
        return;
    add_text(&line, "arch", settings->gpus[0].chip->name);
    add_number(&line, "gpus", settings->gpu_count);
    add_number(&line, "seed", settings->seed);
    add_flag(&line, "strict", settings->strict);
    end_line(&line);
}

void packet_log_close(void)
{
    descriptor_close(&log_file);
}

void packet_log_buffer(const char *event, const struct buffer *buffer)
{
    struct line line;
    if (!begin_line(&line, event))
        return;
    add_number(&line, "gpu", buffer->gpu->index);
    add_text(&line, "memory", memory_kind_name(buffer->flags));
    add_number(&line, "address", buffer->address);
    add_number(&line, "size", buffer->size);
    add_flag(&line, "writable", buffer->flags & KFD_MEMORY_WRITABLE);
    add_flag(&line, "executable", buffer->flags & KFD_MEMORY_EXECUTABLE);
    add_flag(&line, "locked", !buffer->extent.arena && (uintptr_t)buffer->host != buffer->address);
    add_flag(&line, "imported", buffer->extent.is_imported);
    end_line(&line);
}

static void add_queue(struct line *line, const struct queue *queue)
{
    add_number(line, "gpu", queue->gpu->index);
    add_number(line, "queue", queue->id);
    add_text(line, "engine", queue->is_sdma ? "sdma" : "aql");
}

void packet_log_queue(const char *event, const struct queue *queue, int64_t priority)
{
    struct line line;
    if (!begin_line(&line, event))
        return;
    add_queue(&line, queue);
    add_number(&line, "ring_bytes", queue->ring_bytes);
    if (priority >= 0)
        add_number(&line, "priority", priority);
    open_group(&line, "units", json_array());
    for (uint32_t unit = 0; unit < gpu_unit_count(queue->gpu); unit++) {
        if (!queue->is_sdma && !queue->unit_disabled[unit])
            add_number(&line, NULL, unit);
    }
    close_group(&line);
    end_line(&line);
}

static const char *kind_at(const struct line *line, uint64_t address)
{
    const struct mapping *mapping = vm_find(line->packet->queue->gpu, address);
    if (!mapping)
        return address ? "unmapped" : "null";
    return memory_kind_name(mapping->flags);
}

static bool begin_packet(struct line *line, const struct packet *packet, const char *type)
{
    if (!begin_line(line, "packet"))
        return false;
    line->packet = packet;
    add_queue(line, packet->queue);
    add_number(line, "index", packet->index);
    add_text(line, "type", type);
    return true;
}

static bool read_argument(const struct line *line, const struct kernel_argument *argument, uint64_t *value)
{
    const struct packet *packet = line->packet;
    const void *bytes = vm_translate(packet->queue->gpu, packet->body.dispatch.kernargs + argument->offset,
                                     argument->size, ISA_ACCESS_READ);
    if (!bytes || argument->size > sizeof(*value))
        return false;
    memcpy(value, bytes, argument->size);
    return true;
}

static void add_buffer_argument(void *context, const struct kernel_argument *argument)
{
    uint64_t value = 0;
    if (strcmp(argument->kind, "global_buffer") == 0 && read_argument(context, argument, &value))
        add_text(context, NULL, kind_at(context, value));
}

/* Addresses differ from run to run, so a pointer is given as its kind of memory. */
static void add_hidden_argument(void *context, const struct kernel_argument *argument)
{
    struct line *line = context;
    uint64_t value = 0;

    if (strncmp(argument->kind, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) != 0 ||
        strcmp(argument->kind, "hidden_none") == 0 || !read_argument(line, argument, &value))
        return;
    const char *name = argument->kind + strlen(HIDDEN_PREFIX);
    if (argument->size == sizeof(value) && vm_find(line->packet->queue->gpu, value))
        add_text(line, name, kind_at(line, value));
    else
        add_number(line, name, value);
}

static void add_triple(struct line *line, const char *key, uint64_t x, uint64_t y, uint64_t z)
{
    add(line, key, json_pack("[I, I, I]", (json_int_t)x, (json_int_t)y, (json_int_t)z));
}

static void add_dispatch(struct line *line, const struct packet *packet)
{
    const uint32_t *grid = packet->body.dispatch.grid;
    const uint16_t *group = packet->body.dispatch.group;
    char name[KERNEL_NAME_SIZE];

    add_number(line, "units", queue_enabled_units(packet->queue));
    add_number(line, "priority", packet->queue->priority);
    add_text(line, "kernel", kernel_name(packet, name));
    add_number(line, "dimensions", packet->body.dispatch.setup & 3U);
    add_triple(line, "grid", grid[0], grid[1], grid[2]);
    add_triple(line, "group", group[0], group[1], group[2]);
    add_number(line, "lds_bytes", packet->body.dispatch.lds_bytes);
    add_number(line, "scratch_bytes", packet->body.dispatch.scratch_bytes);
    add_number(line, "kernarg_address", packet->body.dispatch.kernargs);
    add_number(line, "kernarg_bytes", packet->descriptor.kernarg_bytes);
    add_text(line, "kernarg_memory", kind_at(line, packet->body.dispatch.kernargs));
    open_group(line, "buffers", json_array());
    kernel_for_each_argument(packet, add_buffer_argument, line);
    close_group(line);
    open_group(line, "hidden", json_object());
    kernel_for_each_argument(packet, add_hidden_argument, line);
    close_group(line);
}

static void add_dependencies(struct line *line, const uint64_t *handles, size_t count)
{
    open_group(line, "dependencies", json_array());
    for (size_t i = 0; i < count; i++) {
        if (handles[i])
            add_number(line, NULL, handles[i]);
    }
    close_group(line);
}

void packet_log_aql(const struct packet *packet, const char *type)
{
    static const char *const scopes[] = {"none", "agent", "system", "reserved"};
    const union aql_packet *body = &packet->body;
    struct line line;

    if (!begin_packet(&line, packet, type))
        return;
    const struct aql_signal *signal =
        vm_translate(packet->queue->gpu, body->completion_signal, sizeof(*signal), ISA_ACCESS_READ);
    add_flag(&line, "from_rocr", packet->from_rocr);
    add_flag(&line, "barrier", aql_has_barrier_bit(body));
    add_text(&line, "acquire", scopes[aql_acquire(body)]);
    add_text(&line, "release", scopes[aql_release(body)]);
    add_number(&line, "signal", body->completion_signal);
    add_flag(&line, "interrupts", signal && signal->mailbox);
    if (aql_type(body) == AQL_DISPATCH)
        add_dispatch(&line, packet);
    else if (aql_type(body) == AQL_BARRIER_AND || aql_type(body) == AQL_BARRIER_OR)
        add_dependencies(&line, body->barrier.dependencies, AQL_DEPENDENCIES);
    else if (aql_is_vendor(body, AQL_FORMAT_BARRIER_VALUE))
        add_dependencies(&line, &body->barrier_value.signal, 1);
    end_line(&line);
}

void packet_log_kernel_end(const struct packet *packet, uint64_t wave_instructions)
{
    struct line line;
    if (!begin_line(&line, "kernel_end"))
        return;
    add_queue(&line, packet->queue);
    add_number(&line, "index", packet->index);
    add_number(&line, "units_at_end", queue_enabled_units(packet->queue));
    add_number(&line, "wave_instructions", wave_instructions);
    end_line(&line);
}

void packet_log_sdma(const struct packet *packet, const char *type, uint64_t destination, uint64_t source,
                     uint64_t size)
{
    struct line line;
    if (!begin_packet(&line, packet, type))
        return;
    if (destination) {
        add_text(&line, "destination", kind_at(&line, destination));
        add_text(&line, "source", kind_at(&line, source));
    }
    if (size)
        add_number(&line, "size", size);
    if (packet->dependencies[0].signal)
        add_dependencies(&line, &packet->dependencies[0].signal, 1);
    end_line(&line);
}
