/*
 * A running kernel, and the room that its workgroups take on the GPU (rule 23). The scheduler owns dispatches and
 * workgroups. Under the device's lock.
 */
#pragma once

#include "base/records.h"
#include "gpu/observers.h"

struct dispatch {
    struct dispatch *next;
    struct packet *packet;
    struct isa_launch launch;
    struct isa_dispatch *program;
    struct isa_dispatch *reserve_program; /* The same with its scratch in the reserve. NULL until that is needed. */
    const struct isa_dispatch_shape *shape;
    struct unit_load load; /* Of one workgroup. */
    uint32_t packet_copy;
    /* How many waves have room in the queue's scratch on each die. 0 when the kernel uses none. */
    uint32_t scratch_waves;
    uint64_t group_count;
    uint64_t groups_started;
    uint64_t groups_resident;
    uint64_t wave_instructions;
    struct observation *observed; /* NULL when no observer watches it. */
};

struct workgroup {
    struct workgroup *next;
    struct dispatch *dispatch;
    struct isa_group *state;
    uint32_t id[3];
    bool has_run;    /* The first slice sets up `state`, outside the lock. */
    uint16_t slices; /* That it has had. It may wrap. */
    uint32_t unit;
    uint32_t die;
    uint32_t scratch_slot;
    bool in_reserve_scratch;      /* The slot is one of the GPU's reserve, and not of the queue. */
    struct isa_dispatch *program; /* One of its dispatch's two. */
    struct view *view;            /* NULL unless the caches are modelled. */
    struct observation *observed; /* NULL when no observer watches it. */
};

/* These two raise the command processor's error for a bad packet (rule 20), and then give false or NULL. */
bool dispatch_validate(const struct packet *packet);
struct dispatch *dispatch_create(struct packet *packet);
/* Returns its packet. */
struct packet *dispatch_destroy(struct dispatch *dispatch);

/* How many of its workgroups an otherwise empty GPU holds. */
uint64_t dispatch_capacity(const struct dispatch *dispatch);
/* Makes `group` the dispatch's next workgroup. False when there is none, or no room for it. */
bool dispatch_start_group(struct dispatch *dispatch, struct workgroup *group);
/*
 * Call it when a workgroup has used a time slice without ending. If none of a GPU's workgroups ends for long, they may
 * be waiting for others that would be resident on the real card. The GPU then admits workgroups to more and more of the
 * compute units that it keeps in reserve.
 */
void dispatch_note_slice(const struct workgroup *group);
/* Call it when no resident workgroup can end. It opens the whole reserve, and returns whether another can start. */
bool dispatch_make_room(const struct dispatch *dispatch);
/* The compute units of the real card, if the dispatch cannot use as many. Otherwise 0. */
uint32_t dispatch_withheld_card(const struct dispatch *dispatch);
void dispatch_end_group(struct workgroup *group);
