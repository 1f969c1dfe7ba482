/*
 * How a check files what it has found. The reporting code drops repeats, applies the user's filters and suppressions,
 * finds source lines, prints the finding and hands it to hip-run.
 *
 * It has a lock of its own and calls nothing in HIP, ROCr or the virtual GPU, so any thread may file a report, with any
 * lock held. It keeps no pointer that it is given. Every field may be left zero, which means "not known".
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "checker/report/host_site.h"
#include "checker/report/kinds.h"

enum report_stream {
    REPORT_STREAM_UNKNOWN,
    REPORT_STREAM_NULL,
    REPORT_STREAM_PER_THREAD,
    REPORT_STREAM_CREATED, /* `stream_number` says which */
};

/* Where something happened: in a thread of a kernel, in a HIP call, or in the host's own code. */
struct report_place {
    /* What ties this place to the finding, such as "no event or wait orders it with the write". The text goes on with
     * "in kernel NAME" or "in CALL". The first place of a report needs none. */
    const char *role;

    const char *kernel;    /* mangled, or NULL for a place on the host */
    const char *call;      /* the HIP function that did it, or that launched the kernel */
    struct host_site site; /* the backtrace of that call, or of the host's own access */
    const char *node;      /* the node of a graph, such as "node 3 of a graph" */

    bool has_device;
    int device;
    enum report_stream stream;
    unsigned stream_number;

    bool has_thread;
    uint32_t block[3];
    uint32_t thread[3];

    uint64_t pc;             /* an address in code that device_code_add() was given */
    const uint64_t *callers; /* the return addresses of the device functions that the wave is in, innermost first */
    size_t caller_count;
};

/* The memory that a finding is about. The report says where `address` lies in relation to the block. */
struct report_memory {
    bool has_address;
    uint64_t address;
    uint64_t access_size;

    const char *what;     /* the block, such as "a device allocation". NULL: the address is near none */
    const char *variable; /* a mangled name, which is printed after `what` */
    uint64_t base;
    uint64_t size;
    bool has_device;
    int device;

    struct report_place made; /* a HIP call, or a kernel for a block of the device's malloc() */
    struct report_place freed;
};

struct report {
    enum report_kind kind;
    struct report_place at;
    const struct report_place *others; /* the other side of a race, the origin of a value, or the waves of a hang */
    size_t other_count;
    struct report_memory memory;
    const char *note; /* one more line of text, such as an offset in shared memory or a hint */
};

/*
 * Files a finding. The formatted text follows the kind's title, as in "race between streams: read of 4 bytes".
 *
 * Findings with the same kind, and the same kernel, code address and host backtrace in `at` and in the first of
 * `others`, are one finding. A repeat costs a lock and a hash, and its text is not formatted.
 *
 * Returns whether this was a new error that the user was shown.
 */
__attribute__((format(printf, 2, 3))) bool report_file(const struct report *report, const char *format, ...);

/* Prints `heading` and the report's places and note, as a finding would show them. Nothing is counted or filed. */
void report_describe(const struct report *report, const char *heading);

/* Says, once for each text, that something is not checked. */
void report_limit(const char *text);

/* `hook` is called on the filing thread after each error that is shown, without the reporting code's lock. */
void report_on_error(void (*hook)(const struct report *report));

/* `hook` is called when the process exits, after every destructor and before the totals. Leaks are filed from it. */
void report_on_exit(void (*hook)(void));

/* Prints the totals and ends the process as one that had an error. It is for a program that cannot go on. */
_Noreturn void report_end_process(void);
