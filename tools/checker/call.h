/*
 * Wraps the public HIP calls. Our definitions have no symbol version, so the loader binds an import of any version,
 * from any of the HIP libraries, to them.
 *
 * A call's place in the order is taken before the runtime sees it, because its work may start at once. What it has
 * waited for counts only once it has succeeded.
 */
#pragma once

#include <hip/hip_runtime_api.h>

#include "checker/transfer.h"

struct call {
    const char *name;
    bool per_thread; /* a _spt twin, for which the null stream is the thread's own */
    bool followed;   /* false for a call that the runtime makes to itself, and for one that is being captured */

    hipStream_t stream_handle; /* with the twin's meaning of null made explicit */
    int device;                /* set for the null and per-thread streams, and by call_find_device() */
    struct operation *operation;
    struct clock waited;

    /* For the step after the runtime's. The reference is dropped when the call ends. */
    struct allocation *allocation;
    void *memory;
    uint64_t address;
    uint64_t size;
};

/* None of these expects the lock, but for call_stream(). */

/* Returns `followed`. */
bool call_enter(struct call *call);
/* Whether a followed call has succeeded. If so, the host has now waited for `waited`. */
bool call_returned(struct call *call, hipError_t result);
void call_leave(struct call *call);

void call_find_device(struct call *call);
/* Asks the runtime what call_stream() will need. False, and the call is no longer followed, during a capture. */
bool call_use_stream(struct call *call, hipStream_t handle);
struct stream *call_stream(const struct call *call);
void call_note_capture(void);

/* A wait of the host that has ended. */
void host_finished_waiting(const struct clock *clock);

/* The call waits for a device, or for ALL_DEVICES. */
void call_waits_for_device(struct call *call, int device);

/* The runtime's own function, for the checker's use within a call. */
#define RUNTIME(function)                                                                                              \
    (__extension__({                                                                                                   \
        static void *cache;                                                                                            \
        (__typeof__(function) *)next_definition(&cache, #function);                                                    \
    }))

/*
 * Defines `function`. `before` and `after` are statements that see the parameters and `call`; they run only for a call
 * that is followed, and `after` only if it succeeded.
 */
#define WRAP_AS(function, is_twin, parameters, arguments, before, after)                                               \
    EXPORT hipError_t function parameters;                                                                             \
    hipError_t function parameters                                                                                     \
    {                                                                                                                  \
        __typeof__(function) *real = RUNTIME(function);                                                                \
        struct call *call = &(struct call){.name = #function, .per_thread = (is_twin)};                                \
        if (call_enter(call) && real) {                                                                                \
            before;                                                                                                    \
        }                                                                                                              \
        hipError_t result = real ? real arguments : hipErrorNotSupported;                                              \
        if (call_returned(call, result)) {                                                                             \
            after;                                                                                                     \
        }                                                                                                              \
        call_leave(call);                                                                                              \
        return result;                                                                                                 \
    }

#define WRAP(function, ...) WRAP_AS(function, false, __VA_ARGS__)
#define WRAP_TWINS(function, ...) WRAP_AS(function, false, __VA_ARGS__) WRAP_AS(function##_spt, true, __VA_ARGS__)
#define NOTHING (void)0
