/*
 * Protects the pages of pinned, managed and registered memory while work that the host has not waited for may use
 * them, so that the host's accesses fault. hip-run makes ROCr allocate such memory in a way that gives the virtual GPU
 * a mapping of its own. Where it has none, its first fault lifts the protection until its work ends.
 *
 * The host may poll a flag in a page that is not protected. So it counts as having heard every flag that lies there.
 */
#pragma once

#include "checker/host/trail.h"

struct watch_page {
    uint32_t readers, writers; /* among the operations that the host has not waited for */
    uint16_t steppers;         /* threads that are running one instruction on it */
    uint8_t closed;            /* the kinds of access that fault: PROT_READ and PROT_WRITE */
    bool opened;               /* it stays unprotected until more work uses it */
    bool shared;               /* the host has used an atomic there, so it is never protected again */
    bool polled;               /* the host has been seen to poll there */
};

struct host_accesses;

struct watch {
    struct allocation *allocation;
    uint64_t start; /* the host's address of the first page. Pages that hold other data too are left out */
    size_t page_count;
    struct watch_page *pages;
    unsigned system_calls; /* that are using it now */
    bool is_behind;        /* work was queued during one of them, so its pages have yet to be protected */
    unsigned operations;   /* that watch_count() has counted */
    struct list busy_link; /* among those that have any */
    bool stopped;
    struct list link;               /* among those that the GPU has faulted on */
    struct host_accesses *accesses; /* host_access.c keeps it */
};

/* Gives the allocation a watch, if it has a page to itself. */
void watch_start(struct allocation *allocation);
/* Lifts the protection for good. */
void watch_stop(struct allocation *allocation);
void watch_free(struct allocation *allocation);

/* Whether the process has ever had a watched page. No lock. */
bool watch_any(void);
/* The first address in a range that lies in a watched page, or 0. No lock. */
uint64_t watch_first_address(uint64_t address, uint64_t size);
/* NULL for an offset that is in no watched page. */
struct watch_page *watch_page_at(const struct allocation *allocation, uint64_t offset);

/* Counts an operation that reads or writes a range: `change` is 1 as it is queued, and -1 after the host's wait. */
void watch_count(struct allocation *allocation, uint64_t offset, uint64_t size, bool writes, int change);
void watch_open(struct allocation *allocation, uint64_t offset, uint64_t size);
/* `change` is 1 before one instruction runs on the page, and -1 after. */
void watch_step(struct allocation *allocation, uint64_t offset, int change);

bool watch_stops_reads(const struct allocation *allocation, uint64_t offset, uint64_t size);
/* Counts `system_calls` down. */
void watch_end_system_call(struct allocation *allocation);

/* Opens every page, and protects none until the release. */
void watch_hold_all_open(void);
void watch_release_all(void);
/* The same for good. `limit` is said once it makes a difference. */
void watch_give_up(const char *limit);

/* The GPU has faulted on the allocation. It is unprotected until watch_resume(). */
void watch_suspend(struct allocation *allocation);
void watch_resume(void);

/* The host has polled a write. `pc` and `signals` are those of its mark. */
void watch_hear(struct moment moment, uint64_t pc, bool signals);
/* The host counts as having polled the flags that operations have written in a range. */
void watch_hear_flags(struct allocation *allocation, uint64_t offset, uint64_t size);
/* An operation writes to memory that the host can read. It takes the lock itself, unless the thread has it. */
void watch_note_write(struct allocation *allocation, const struct mark *mark, uint64_t offset);
