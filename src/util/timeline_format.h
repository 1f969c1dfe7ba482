/*
 * The file in which processes note what they run, for hip-run --trace to make a timeline of. hip-run creates it, and
 * every process maps it and appends without a lock, so what was noted outlives a crash.
 *
 * A record's place is its offset in the file. A writer that died early leaves zeros, or a size with no type. Times are
 * nanoseconds of CLOCK_MONOTONIC.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define TIMELINE_VARIABLE "LIBHIP_TIMELINE"
#define TIMELINE_MAGIC "libhip timeline 1"

enum {
    TIMELINE_ALIGN = 8,
    TIMELINE_MAX_TEXT = 64 * 1024,
    TIMELINE_HOST = -1, /* in the place of a device */
    TIMELINE_MANAGED = -2,
};

struct timeline_header {
    char magic[24];
    uint64_t capacity;       /* the size of the file, most of which is a hole */
    _Atomic uint64_t used;   /* the place of the next record */
    _Atomic uint64_t backed; /* below this the file system has given room, so a store cannot fail */
    _Atomic uint64_t lost;   /* records that found no room */
};

enum timeline_type {
    TIMELINE_INCOMPLETE,
    TIMELINE_PROCESS, /* its text is the program's name */
    TIMELINE_THREAD,  /* its text is the thread's name */
    TIMELINE_TEXT,
    TIMELINE_CALL,   /* its text is the function's name */
    TIMELINE_KERNEL, /* its text is the kernel's name */
    TIMELINE_WORK,
    TIMELINE_RANGE, /* its text is the program's message */
};

/* Each record starts so. Its text, which ends with a NUL, follows its struct. */
struct timeline_record {
    uint32_t size;
    _Atomic uint32_t type; /* stored last, with a release that pairs with hip-run's load */
    int32_t process, thread;
};

/* `end` is stored last in the same way, and is 0 until then. */
struct timeline_span {
    uint64_t start;
    _Atomic uint64_t end;
};

struct timeline_call {
    struct timeline_record record;
    struct timeline_span span;
    uint64_t arguments, result; /* places of text, or 0 */
};

enum timeline_range_kind {
    TIMELINE_MARK,    /* has no end */
    TIMELINE_PUSHED,  /* nests within its thread */
    TIMELINE_STARTED, /* may end in another thread, and overlap others */
};

/* What a program has marked through roctx. */
struct timeline_range {
    struct timeline_record record;
    struct timeline_span span;
    uint32_t kind;
};

/* Names the kernel of later work in the same process. */
struct timeline_kernel {
    struct timeline_record record;
    uint64_t object;
};

enum timeline_action {
    TIMELINE_LAUNCH,
    TIMELINE_COPY,
    TIMELINE_FILL,
    TIMELINE_WAIT_VALUE,
    TIMELINE_WRITE_VALUE,
    TIMELINE_PREPARE_GRID,
    TIMELINE_ACTIONS
};

/* The records of one stream are in the order of their work. */
struct timeline_work {
    struct timeline_record record;
    struct timeline_span span;
    uint64_t call;   /* the place of the call that queued it, or 0 */
    uint64_t stream; /* a number that the process does not use again */
    uint64_t handle; /* of the stream; 0 for the null stream, and UINT64_MAX for one that has none */
    uint32_t device;
    uint32_t action;
    union {
        struct {
            uint64_t object;
            uint32_t grid[3]; /* in threads */
            uint32_t block[3];
            uint32_t shared_bytes;
            uint32_t scratch_bytes;
        } launch;
        struct {
            uint64_t to, from, bytes;
            int32_t to_device, from_device;
            uint32_t by_engine;
        } transfer;
    };
};
