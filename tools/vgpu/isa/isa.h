/*
 * The virtual GPU's instruction interpreter. It knows waves, LDS and scratch; queues, page tables and threads are the
 * caller's. It starts no thread, and touches GPU memory only through `struct isa_host`.
 *
 *   isa_code      one per GPU: decoded instructions. Any thread may use it.
 *   isa_dispatch  one per kernel launch. Immutable, so any thread may use it; it outlives the groups started from it.
 *   isa_group     a resident workgroup: registers and LDS. One thread at a time, not always the same one.
 *   isa_executor  one per thread and GPU: a TLB and counters. Only its thread may use it.
 */
#ifndef VGPU_ISA_H
#define VGPU_ISA_H

#include "observation.h"

#define ISA_PAGE_SIZE 4096

enum isa_target {
    ISA_GFX90A,
    ISA_GFX942,
    ISA_GFX950,
    ISA_GFX1030,
    ISA_GFX1100,
    ISA_GFX1151,
    ISA_GFX1201,
};

/* False if the interpreter has no target of that name, such as "gfx90a". */
bool isa_find_target(const char *name, enum isa_target *target);

struct isa_code;
struct isa_dispatch;
struct isa_executor;
struct isa_proof;

/* ---- What the interpreter asks of its caller ---- */

/* GPU addresses [base, base + size) lie at `host`, and all of them allow the kind of access that was asked for. */
struct isa_mapping {
    uint64_t base;
    uint64_t size;
    void *host;
};

enum isa_cache_operation {
    ISA_CACHE_INVALIDATE_L1, /* Vector or scalar, and gfx10's L0 and L1. */
    ISA_CACHE_INVALIDATE_L2,
    ISA_CACHE_WRITE_BACK_L2,
};

enum isa_gws_operation {
    ISA_GWS_INIT,
    ISA_GWS_BARRIER,
    ISA_GWS_SEMAPHORE_V,
    ISA_GWS_SEMAPHORE_P,
    ISA_GWS_SEMAPHORE_BULK_RELEASE,
    ISA_GWS_SEMAPHORE_RELEASE_ALL,
};

enum isa_gws_result {
    ISA_GWS_DONE,
    ISA_GWS_WAIT,    /* The wave yields, and asks again later with the same `ticket`. */
    ISA_GWS_REFUSED, /* The queue has no GWS: an ISA_FAULT_ILLEGAL_INSTRUCTION. */
};

#define ISA_MAX_GROUP_WAVES 32

/* A wave's stores to global memory have rising numbers. An atomic that returns nothing counts as one. */
struct isa_wave_stores {
    uint32_t done;      /* Up to this one they have arrived, since the wave has waited for them. */
    uint32_t overtaken; /* Up to this one, a later write or barrier of the wave may have been seen first. */
};

/* Which stores of a workgroup a chip could still have on their way. The caller zeroes it when the group starts. */
struct isa_stores {
    struct isa_wave_stores waves[ISA_MAX_GROUP_WAVES];
    /* The instruction that runs now: its count within the group, its wave, and its number as a store or else 0. */
    uint64_t instructions;
    uint32_t wave;
    uint32_t number;
};

/* Callbacks run on the thread that is in isa_group_run(). All but `translate` may be NULL. */
struct isa_host {
    void *context;
    struct isa_proof *proof;   /* NULL unless one is being tried: see spin/proof.h. */
    struct isa_stores *stores; /* NULL, or the running group's. A launch that checks waits keeps it up to date. */
    uint32_t die;              /* Where the running group is told that it runs: its die, */
    uint32_t unit;             /* and its compute unit, or pair of them, within that die. */

    /* False is a memory fault. The answer is kept until isa_executor_flush_tlb(), apart for reads and writes. */
    bool (*translate)(void *context, uint64_t address, enum isa_access_kind kind, struct isa_mapping *mapping);

    /*
     * When set, data accesses bypass `translate` and the TLB, and ask here for each lane: for a cache model. The bytes
     * never cross a page, and are accessed before the next callback. NULL is a memory fault.
     */
    void *(*resolve)(void *context, uint64_t address, uint32_t size, enum isa_access_kind kind, unsigned flags);

    /* For a checker. Called before the access and before its range check. False is an ISA_FAULT_STOPPED. */
    bool (*observe_access)(void *context, const struct isa_access *access);
    /* These two are called for watched groups only, and `observe_event` must then be set. */
    void (*observe_event)(void *context, struct isa_event *event);
    void (*observe_step)(void *context, const struct isa_step *step);

    /* s_sendmsg. Message 1 is an interrupt, with the event's id in `m0`. */
    void (*send_message)(void *context, uint32_t message, uint32_t m0);
    /* May call isa_executor_flush_tlb(). */
    void (*control_cache)(void *context, enum isa_cache_operation operation);
    /* The GPU's constant-rate counter (s_memrealtime) if `real_time`, else its shader clock (s_memtime). */
    uint64_t (*read_clock)(void *context, bool real_time);
    /* `*ticket` is the callee's: 0 at a wave's first try, and kept between its tries. */
    enum isa_gws_result (*global_wave_sync)(void *context, enum isa_gws_operation operation, uint32_t resource,
                                            uint32_t value, uint64_t *ticket);
};

/* ---- Decoded code ---- */

enum isa_host_vectors {
    ISA_HOST_PORTABLE,
    ISA_HOST_AVX2,
    ISA_HOST_AVX512,
};

/* Kernels will run with the widest vector instructions that the processor has, up to `widest`. */
struct isa_code *isa_code_create(enum isa_target target, enum isa_host_vectors widest);
/* Dispatches created afterwards decode afresh. Running ones keep what they have. */
void isa_code_drop(struct isa_code *code);
void isa_code_destroy(struct isa_code *code);

/* ---- Dispatches ---- */

/* Copied by isa_dispatch_create(). The caller has validated the packet's dimensions and LDS size. */
struct isa_launch {
    uint8_t packet[64];     /* The AQL kernel dispatch packet. */
    uint8_t descriptor[64]; /* What lies at its kernel_object. */
    uint64_t packet_address;
    uint64_t queue_address; /* Of the amd_queue_t. */
    uint64_t dispatch_id;
    uint32_t lds_aperture_high;     /* amd_queue_t, byte 64. */
    uint32_t scratch_aperture_high; /* Byte 68. */
    uint32_t scratch_descriptor[4]; /* Byte 144. */
    uint32_t scratch_wave_bytes;    /* The size per wave in compute_tmpring_size, in bytes. */
    uint64_t seed;                  /* For the order of waves, and the noise in fresh registers and LDS. */
    bool poisons_every_wave;        /* Otherwise a wave's registers may hold what an earlier wave of the launch left. */
    bool allows_overruns;           /* As on a chip, a write past LDS or a read past scratch is no fault. */
    uint32_t gpu_index;             /* These two are only for observers. */
    const char *chip_name;          /* Static. */
    bool checks_waits; /* An instruction that comes before the wait that it needs is illegal: see waits.h. */
};

struct isa_dispatch_shape {
    uint32_t group_count[3];
    uint32_t wave_size;
    uint32_t waves_per_group;
    uint32_t vgprs; /* For each lane, accumulation registers included. */
    uint32_t lds_bytes;
    bool
        keeps_stores_in_order; /* A group's waves share their nearest cache, and so see each other's stores in order. */
    bool release_writes_back;  /* Other workgroups see an ordinary store only after a write-back of the cache. */
};

/* NULL when out of memory or when the descriptor is impossible; `*error` then says which, as a static string. */
struct isa_dispatch *isa_dispatch_create(struct isa_code *code, const struct isa_launch *launch, const char **error);
const struct isa_dispatch_shape *isa_dispatch_shape(const struct isa_dispatch *dispatch);
void isa_dispatch_destroy(struct isa_dispatch *dispatch);

/* ---- Workgroups ---- */

enum isa_status {
    ISA_DONE,
    ISA_PREEMPTED, /* The budget ran out. */
    ISA_SLEEPING,  /* Every wave that could run did s_sleep or waits for GWS: run something else first. */
    ISA_FAULTED,
};

enum isa_fault_kind {
    ISA_FAULT_MEMORY,
    ISA_FAULT_LDS_RANGE,
    ISA_FAULT_SCRATCH_RANGE,
    ISA_FAULT_TRAP,
    ISA_FAULT_ILLEGAL_INSTRUCTION,
    ISA_FAULT_STOPPED,
    ISA_FAULT_HOST_MEMORY, /* The interpreter itself ran out of memory. */
};

struct isa_fault {
    enum isa_fault_kind kind;
    struct isa_location location;
    uint32_t lane;
    uint64_t address;            /* Of the three kinds of bad access. */
    enum isa_access_kind access; /* Likewise. */
    uint32_t trap_id;
    char message[256]; /* One line that says all of the above, with an illegal instruction's name and bytes. */
};

struct isa_group *isa_group_create(void);
/*
 * Makes `group` the fresh workgroup `id` of `dispatch`. Reuse groups: their storage only grows. Wave W uses the scratch
 * at `(scratch_slot + W) * scratch_wave_bytes`. False when out of memory.
 */
bool isa_group_start(struct isa_group *group, const struct isa_dispatch *dispatch, const uint32_t id[3],
                     uint32_t scratch_slot);
/* Makes a group that has just been started report to the host's observing callbacks. False when out of memory. */
bool isa_group_watch(struct isa_group *group);
/* Runs for about `budget` wave-instructions. Fills `fault` on ISA_FAULTED, after which the group cannot go on. */
enum isa_status isa_group_run(struct isa_group *group, struct isa_executor *executor, uint64_t budget,
                              struct isa_fault *fault);

/* ---- Executors ---- */

/* `host` is not copied, and may be changed between runs (flush the TLB if its translations change). */
struct isa_executor *isa_executor_create(const struct isa_host *host);
void isa_executor_flush_tlb(struct isa_executor *executor);
uint64_t isa_executor_wave_instructions(const struct isa_executor *executor);

#endif
