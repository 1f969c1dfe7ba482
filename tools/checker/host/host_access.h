/*
 * The host's own loads and stores of memory that queued work uses. An access races with an operation that was queued
 * before it, that the host has not waited for, and that uses the same bytes, whether it did so before or does so later.
 *
 * A load may instead be a poll, which orders the host after the write that it finds. Machine code does not say which
 * loads are volatile. A load counts as a poll if the thread repeats it, or if a loop branches on it and the word
 * looks like a flag.
 */
#pragma once

#include "checker/host/trail.h"

struct host_access {
    uint64_t offset;
    uint64_t size;
    bool writes;
    bool may_poll; /* by the look of the code */
    uintptr_t pc;
    const char *function; /* of the C library, for a system call */
    struct host_site site;

    /* host_access_note() fills these. */
    uint64_t serial;
    pthread_t thread;
    bool polls;
};

/* Each protects the memory until the host has waited for the operation. The allocation has a watch. */
void host_access_expect(struct operation *operation, struct allocation *allocation, uint64_t offset, uint64_t size,
                        bool writes);
/* Which bytes a kernel will use is not known, so this is for those around `offset`. */
void host_access_expect_kernel(struct operation *operation, struct allocation *allocation, uint64_t offset);
/* The call has failed, so its operation uses nothing. */
void host_access_cancel(struct operation *operation);

/* Judges an access that has been made. */
void host_access_note(struct allocation *allocation, struct host_access access);

/* How an access to a protected page goes through. */
enum passage {
    PASSAGE_STEP, /* alone, so that the next one faults too */
    PASSAGE_OPEN, /* with all that follow it in that page */
    PASSAGE_WAIT, /* not yet: it is tried again after WAIT_MICROSECONDS */
};

#define WAIT_MICROSECONDS 1000

enum passage host_access_choose_passage(struct allocation *allocation, uint64_t offset);

/* Reports the loads that were left to turn out to be polls, and frees what is kept. */
void host_access_finish(struct allocation *allocation);
