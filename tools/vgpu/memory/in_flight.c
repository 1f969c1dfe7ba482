#include "memory/in_flight.h"

#include "base/report.h"

#include <stdlib.h>
#include <string.h>

#define LINES 1021U /* A prime, so that the rows of a matrix do not all fall on a few. */

struct line {
    const uint8_t *home;
    uint64_t era;
    struct writer *writer; /* A counted reference. */
    uint32_t wave;
    uint32_t number;
    /* The instruction that has been given the old bytes. Each of its lanes gets them. */
    const struct writer *reader;
    uint64_t read_at;
    bool replaced[LINE_BYTES];
    uint8_t old[LINE_BYTES];
};

struct in_flight {
    uint64_t era; /* The lines of an earlier one have arrived. */
    struct line lines[LINES];
};

struct writer *writer_create(bool keeps_order)
{
    struct writer *writer = allocate(sizeof(*writer));
    writer->keeps_order = keeps_order;
    writer->references = 1;
    return writer;
}

void writer_release(struct writer *writer)
{
    if (writer && --writer->references == 0)
        free(writer);
}

static struct line *place_of(const struct gpu *gpu, const uint8_t *host)
{
    return &gpu->in_flight->lines[(uintptr_t)host / LINE_BYTES % LINES];
}

static struct line *find_line(const struct gpu *gpu, const uint8_t *host)
{
    struct line *line = gpu->in_flight ? place_of(gpu, host) : NULL;
    return line && line->home == host - ((uintptr_t)host % LINE_BYTES) && line->era == gpu->in_flight->era ? line
                                                                                                           : NULL;
}

static struct line *start_line(struct gpu *gpu, struct writer *writer, const uint8_t *host)
{
    if (!gpu->in_flight)
        gpu->in_flight = allocate(sizeof(*gpu->in_flight));
    struct line *line = place_of(gpu, host);

    writer->references++;
    writer_release(line->writer);
    *line = (struct line){
        .home = host - ((uintptr_t)host % LINE_BYTES),
        .era = gpu->in_flight->era,
        .writer = writer,
        .wave = writer->stores.wave,
        .number = writer->stores.number,
    };
    return line;
}

void in_flight_write(struct gpu *gpu, uint32_t die, struct writer *writer, const uint8_t *host, size_t size,
                     bool posted)
{
    struct line *line = find_line(gpu, host);
    size_t offset = (uintptr_t)host % LINE_BYTES;

    if (!posted) {
        if (line)
            line->home = NULL;
        return;
    }
    if (!line || line->writer != writer || line->wave != writer->stores.wave || line->number != writer->stores.number) {
        line = start_line(gpu, writer, host);
        cache_peek(gpu, die, line->home, LINE_BYTES, line->old);
    }
    memset(line->replaced + offset, true, size);
}

static bool is_late_for(const struct line *line, const struct writer *reader)
{
    const struct isa_wave_stores *stores = &line->writer->stores.waves[line->wave];

    if (line->reader)
        return line->reader == reader && line->read_at == reader->stores.instructions;
    return line->number > stores->done && line->number <= stores->overtaken &&
           !(line->writer == reader && reader->keeps_order);
}

bool in_flight_read(struct gpu *gpu, const struct writer *reader, const uint8_t *host, size_t size, uint8_t *bytes)
{
    struct line *line = find_line(gpu, host);
    size_t offset = (uintptr_t)host % LINE_BYTES;
    bool changed = false;

    if (!line || (line->writer == reader && line->wave == reader->stores.wave) ||
        !memchr(line->replaced + offset, true, size))
        return false;
    /* Once one wave has seen the new bytes, no other may see the old. */
    if (!is_late_for(line, reader)) {
        line->home = NULL;
        return false;
    }
    line->reader = reader;
    line->read_at = reader->stores.instructions;
    for (size_t i = 0; i < size; i++) {
        if (line->replaced[offset + i] && bytes[i] != line->old[offset + i]) {
            bytes[i] = line->old[offset + i];
            changed = true;
        }
    }
    return changed;
}

void in_flight_land(struct gpu *gpu)
{
    if (gpu->in_flight)
        gpu->in_flight->era++;
}
