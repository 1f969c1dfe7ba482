/*
 * What the virtual GPU exports for the checker's search for hangs: whether the device moves, a proof that it cannot
 * move by itself, and a picture of what waits. One host thread at a time may call these. They take the device's lock.
 */
#pragma once

#include "isa/spin/proof.h"

#define VGPU_EXPORT __attribute__((visibility("default")))

struct vgpu_motion {
    bool has_work;
    uint64_t progress; /* Changes whenever a packet arrives, starts or ends, and whenever a workgroup ends. */
};

VGPU_EXPORT struct vgpu_motion vgpu_motion(void);

enum vgpu_proof {
    VGPU_PROOF_OPEN,
    VGPU_PROOF_FAILED, /* Also after any progress. */
    VGPU_PROOF_HOLDS,  /* Nothing on any GPU will change until the host or another process stores or submits. */
};

/* isa_proof_create() explains `effort`. Kernels run more slowly until the proof fails or is ended. */
VGPU_EXPORT void vgpu_proof_begin(uint32_t effort);
/* `round` changes when memory has, after which the proof may come to hold again. */
VGPU_EXPORT enum vgpu_proof vgpu_proof_check(uint64_t *round);
/* Makes the proof start again, from what memory holds now. Returns the new round. */
VGPU_EXPORT uint64_t vgpu_proof_renew(void);
/* Whether waves keep changing any of these bytes. */
VGPU_EXPORT bool vgpu_proof_changes_any(const uint64_t *addresses, size_t count);
VGPU_EXPORT void vgpu_proof_end(void);

struct vgpu_running_kernel {
    uint64_t kernel_object;
    uint64_t queue_address;
    uint64_t dispatch_id;
    uint64_t groups;
    uint64_t groups_started;
    uint64_t groups_resident;
    uint32_t card_compute_units; /* Of the real card, if this kernel may use fewer. Otherwise 0. */
};

struct vgpu_resident_wave {
    size_t kernel; /* An index into `kernels`. */
    struct isa_wave_state state;
};

struct vgpu_picture {
    struct vgpu_running_kernel *kernels;
    size_t kernel_count;
    struct vgpu_resident_wave *waves;
    size_t wave_count;
    uint64_t kernels_behind;  /* Those that have not started, in any queue. */
    uint32_t queues_awaiting; /* The queues that run no kernel, and wait for a signal. */

    /* The rest says who could end a standstill, and needs a proof that holds. */
    bool reads_memory;        /* A wave or a queue waits for something that others can write. */
    bool polls_host_memory;   /* A wave reads memory that is not the card's. */
    bool reads_shared_buffer; /* Another process may have mapped some of that. */
    uint64_t *program_pages;  /* Those of it that are the program's own mappings, which it may share. */
    size_t program_page_count;
};

/* The caller frees the three arrays. */
VGPU_EXPORT void vgpu_take_picture(struct vgpu_picture *picture);
