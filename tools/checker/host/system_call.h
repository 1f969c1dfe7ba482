/*
 * A system call does not fault on a protected page: it fails. So the memory that one uses is unprotected before it, and
 * stays so while it runs. library_calls.c and raw_calls.c find the calls. Nothing here needs the lock.
 */
#pragma once

#include "checker/host/allocation.h"

enum direction {
    FROM_BUFFER,
    TO_BUFFER,
    EITHER_WAY, /* only that the memory is used is known, so it is not judged */
};

/* It starts as zeros, but for its name and caller. */
struct system_call {
    const char *name;
    uintptr_t caller;
    struct allocation **held; /* each with a reference */
    size_t count, capacity;
    bool holds_everything;
    uint64_t buffer; /* the last one, and what the call does to it */
    enum direction direction;
};

/* The buffer counts as the host's access, if its direction is known. */
void use_buffer(struct system_call *call, uint64_t address, uint64_t size, enum direction direction);
/* The same for `count` of struct iovec, and for a struct msghdr. */
void use_vector(struct system_call *call, long vector, long count, enum direction direction);
void use_message(struct system_call *call, long address, enum direction direction);
/* For a buffer of unknown size, or a string. */
void use_pointer(struct system_call *call, uint64_t address);
/* For a list of strings that ends with NULL, such as a program's arguments. */
void use_strings(struct system_call *call, long list);
/* For a call that may follow pointers to any memory. */
void use_everything(struct system_call *call);
/* For memory that may be used at any time after the call has returned. */
void use_for_good(uint64_t address, uint64_t size);
void use_for_control(struct system_call *call, unsigned long request, uint64_t argument);
void use_numbered(struct system_call *call, long number, const long arguments[6]);

/* `error` is the call's, or 0. It may change errno. */
void system_call_ends(struct system_call *call, int error);

/* Call it, under the lock, before the first page is protected. */
void system_calls_find_rings(void);
