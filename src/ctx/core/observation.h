/*
 * What an observer is told of a program's calls. The API trace, the log and the timeline are observers. So is a
 * preloaded tool, such as the checker, that defines `hip_observer`. Such a tool includes this file, and no other of
 * the library.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "hip/hip_runtime_api.h"

/* What a call does to memory and to order. Each comment names the members of `struct effect` that are set. */
enum effect_kind {
    EFFECT_NONE,
    EFFECT_QUERY,          /* none, and a failure may be the answer that the program wanted */
    EFFECT_READ_ERROR,     /* gives the program the thread's last error */
    EFFECT_CREATE_STREAM,  /* output, flags */
    EFFECT_DESTROY_STREAM, /* stream */
    EFFECT_IMPORT_EVENT,   /* output */
    EFFECT_DESTROY_EVENT,  /* event */
    EFFECT_RECORD,         /* stream, event */
    EFFECT_WAIT_EVENT,     /* stream, event */
    EFFECT_WAIT_OUTSIDE,   /* stream, which waits for another API */
    EFFECT_SYNC_STREAM,    /* stream. After a success of this kind or the next three, that work has ended */
    EFFECT_SYNC_EVENTS,    /* event, stop */
    EFFECT_SYNC_DEVICE,    /* of the calling thread */
    EFFECT_RESET,          /* device, or -1 for the calling thread's */
    EFFECT_HOST_FUNCTION,  /* stream, data, and function or callback; an observer may replace these three */
    EFFECT_WAIT_VALUE,     /* stream, address, size */
    EFFECT_WRITE_VALUE,    /* stream, address, size */
    EFFECT_BATCH_VALUES,   /* stream, list of hipStreamBatchMemOpParams, count */
    EFFECT_LAUNCH,         /* stream, and the events recorded around the kernel: event, stop */
    EFFECT_CONFIGURE,      /* stream, for the next kind */
    EFFECT_LAUNCH_CONFIGURED,
    EFFECT_LAUNCH_MANY,       /* list of `count` streams that lie `size` bytes apart, flags */
    EFFECT_LAUNCH_GRAPH,      /* stream, address of the executable graph. Its nodes follow as parts */
    EFFECT_DESTROY_GRAPH,     /* address */
    EFFECT_NODE,              /* index, list of `count` uint32_t that it depends on. Its work follows as parts */
    EFFECT_ALLOCATE_DEVICE,   /* output, size, flags; or rows: output, size, height, and the pitch in `*amount` */
    EFFECT_ALLOCATE_PINNED,   /* output, size */
    EFFECT_ALLOCATE_MANAGED,  /* output, size */
    EFFECT_ALLOCATE_ASYNC,    /* stream, output, and the size in `*amount`, which an observer of a call may raise */
    EFFECT_ADD_ARRAY,         /* address, size, device */
    EFFECT_ADD_VARIABLE,      /* address, size of a __managed__ variable */
    EFFECT_FREE,              /* address */
    EFFECT_FREE_ASYNC,        /* stream, address */
    EFFECT_REGISTER,          /* address, size */
    EFFECT_UNREGISTER,        /* address */
    EFFECT_EXPORT,            /* address, which another process or API may use from now on */
    EFFECT_IMPORT,            /* output */
    EFFECT_MAP,               /* address, size */
    EFFECT_UNMAP,             /* address, size */
    EFFECT_TRANSFER,          /* stream, to, from (not for a fill), size of a row, height, depth, waits */
    EFFECT_TRANSFER_IN_PARTS, /* stream, waits; and list, if it has a hipMemcpy3DParms */
};

enum effect_waits {
    WAITS_NEVER,
    WAITS_AS_ASYNC,    /* as hipMemcpyAsync does */
    WAITS_AS_BLOCKING, /* as hipMemcpy and hipMemset do */
    WAITS_ALWAYS,
};

struct effect_side {
    const void *address; /* or an offset into `symbol` */
    size_t pitch, slice;
    const void *symbol;
    const int *device; /* whose null stream the copy is in order with, or NULL */
};

struct effect {
    enum effect_kind kind;
    hipStream_t stream;
    hipEvent_t event, stop;
    const void *address, *list;
    void *output; /* where a successful call leaves a new pointer or handle */
    size_t size, height, depth, count, index, *amount;
    unsigned flags;
    int device;
    struct effect_side to, from;
    enum effect_waits waits;
    bool host_to_host;
    hipHostFn_t *function;
    hipStreamCallback_t *callback;
    void **data;
};

/* What an observer may ask of the runtime from enter(), leave() and part(). Observers are not told of these calls. */
struct observed_runtime {
    bool tells_parts;
    __typeof__(hipGetDevice) *get_device;
    __typeof__(hipStreamIsCapturing) *is_capturing;
    __typeof__(hipGetSymbolAddress) *symbol_address;
    __typeof__(hipHostGetDevicePointer) *device_pointer;
    __typeof__(hipMemGetAddressRange) *address_range;
    __typeof__(hipPointerGetAttributes) *pointer_attributes; /* may be NULL */
    __typeof__(hipMemsetD32Async) *fill;
    __typeof__(hipGetErrorName) *error_name;
};

struct observed_call {
    const char *name;
    const char *parameters;    /* words, each the letter of a kind of value (see api/trace.c) and then a name */
    const void *const *values; /* the address of each argument */
    struct effect effect;
    const struct observed_runtime *runtime; /* NULL unless the runtime has started */
    char result_kind;
    const void *result; /* set before leave() */
};

/* Packets that a call puts in a hardware queue. The GPU cannot have started them yet. */
struct observed_dispatch {
    const void *ring; /* the hsa_queue_t */
    uint64_t index, count;
    int device; /* -1 if it is not known */
    const void *arguments;
    size_t argument_bytes;
    const void *queue; /* this and the next are for the library's own observers */
    void *packet;
};

/* Each function may be NULL, and runs on the thread of the call. dispatch() runs under the lock of the queue. */
struct observer {
    uintptr_t (*enter)(const struct observed_call *call); /* the result is passed to leave() */
    void (*leave)(const struct observed_call *call, uintptr_t entered);
    void (*part)(const struct effect *effect); /* work that the call's arguments do not show, before it is queued */
    void (*dispatch)(const struct observed_dispatch *dispatch);
};

__attribute__((visibility("default"))) extern const struct observer hip_observer;
