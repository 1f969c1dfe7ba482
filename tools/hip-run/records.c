#include "hip-run/records.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "common/cli.h"
#include "util/macros.h"

#define MAX_CAPACITY (4 * GIB)

static uint64_t allowed_capacity(void)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    return min_u64(MAX_CAPACITY, limit.rlim_cur);
}

char *records_create(struct records *records)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    char *name = cli_format("%s/hip-trace-XXXXXX", folder);
    struct timeline_header header = {TIMELINE_MAGIC, allowed_capacity(), sizeof(header), sizeof(header), 0};
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    *records = (struct records){
        .descriptor = mkostemp(name, O_CLOEXEC),
        .capacity = header.capacity,
        .origin = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
    };
    if (records->descriptor < 0 || unlink(name) != 0 || ftruncate(records->descriptor, (off_t)header.capacity) != 0 ||
        write(records->descriptor, &header, sizeof(header)) != sizeof(header) ||
        (records->bytes = mmap(NULL, header.capacity, PROT_READ, MAP_SHARED, records->descriptor, 0)) == MAP_FAILED)
        cli_fail("--trace cannot make its working file in %s: %s; TMPDIR names another folder", folder,
                 strerror(errno));
    free(name);
    return cli_format("/proc/%d/fd/%d", getpid(), records->descriptor);
}

void records_close(struct records *records)
{
    const struct timeline_header *header = (const struct timeline_header *)records->bytes;
    records->end = min_u64(min_u64(header->used, header->backed), records->capacity);
    records->lost = header->lost;
}

/* The head of the record at `place`, or NULL if what lies there has no size that a record could have. */
static const struct timeline_record *head_at(const struct records *records, uint64_t place)
{
    if (place % TIMELINE_ALIGN || place >= records->end || records->end - place < sizeof(struct timeline_record))
        return NULL;
    const struct timeline_record *head = (const struct timeline_record *)(records->bytes + place);
    return head->size > sizeof(*head) && head->size % TIMELINE_ALIGN == 0 && head->size <= records->end - place ? head
                                                                                                                : NULL;
}

/* A process that outlives the command may still be filling in the span. The load pairs with its release of `end`. */
static void copy_span(struct timeline_span *copy, const struct timeline_span *span)
{
    copy->end = atomic_load_explicit(&span->end, memory_order_acquire);
    copy->start = span->start;
}

bool records_read(const struct records *records, uint64_t place, enum timeline_type type, struct record *record)
{
    static const size_t sizes[] = {
        [TIMELINE_PROCESS] = sizeof(record->head),  [TIMELINE_THREAD] = sizeof(record->head),
        [TIMELINE_TEXT] = sizeof(record->head),     [TIMELINE_CALL] = sizeof(record->call),
        [TIMELINE_KERNEL] = sizeof(record->kernel), [TIMELINE_WORK] = sizeof(record->work),
        [TIMELINE_RANGE] = sizeof(record->range),
    };
    const struct timeline_record *head = head_at(records, place);
    if (!head || type == TIMELINE_INCOMPLETE || (size_t)type >= ARRAY_SIZE(sizes) ||
        atomic_load_explicit(&head->type, memory_order_acquire) != type || head->size <= sizes[type] ||
        records->bytes[place + head->size - 1] != '\0')
        return false;

    memcpy(record, head, sizes[type]);
    record->text = (const char *)head + sizes[type];
    if (type == TIMELINE_CALL)
        copy_span(&record->call.span, &((const struct timeline_call *)head)->span);
    if (type == TIMELINE_WORK)
        copy_span(&record->work.span, &((const struct timeline_work *)head)->span);
    if (type == TIMELINE_RANGE)
        copy_span(&record->range.span, &((const struct timeline_range *)head)->span);
    return true;
}

bool records_next(struct records *records, uint64_t *place, struct record *record)
{
    for (*place = max_u64(*place, sizeof(struct timeline_header)); *place + TIMELINE_ALIGN <= records->end;) {
        uint64_t start = *place;
        const struct timeline_record *head = head_at(records, start);
        if (!head && *(const uint64_t *)(records->bytes + start) != 0) {
            records->damaged = true;
            return false;
        }
        *place += head ? head->size : TIMELINE_ALIGN;
        if (head && records_read(records, start, head->type, record))
            return true;
    }
    return false;
}
