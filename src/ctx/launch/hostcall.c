#include "ctx/launch/hostcall.h"

#include <string.h>

#include "ctx/launch/heap.h"
#include "ctx/launch/printf.h"
#include "hsa_backend/signal.h"
#include "util/spawn.h"

enum {
    SERVICE_CALL = 1,
    SERVICE_PRINTF = 2,
    SERVICE_MEMORY = 3,

    LANES = 64,
    LANE_WORDS = 8,
    PACKET_WAITING = 1
};

/* The next three layouts are the device libraries'. A link is a packet's index under a tag, and 0 ends a stack. */
struct packet_header {
    uint64_t next;
    uint64_t active_lanes;
    uint32_t service;
    _Atomic uint32_t control;
};

struct packet_payload {
    uint64_t lanes[LANES][LANE_WORDS];
};

struct packet_stacks {
    struct packet_header *headers;
    struct packet_payload *payloads;
    uint64_t doorbell;
    uint64_t free;
    _Atomic uint64_t ready;
    uint64_t index_mask;
};

/*
 * One GPU's hostcalls. It is constant once its thread runs, but for `messages`, which that thread owns. A kernel can
 * overwrite all that `stacks` points to, so the thread goes by the copies here.
 */
struct server {
    struct device *device;
    struct packet_stacks *stacks;
    struct packet_header *headers;
    struct packet_payload *payloads;
    uint64_t packet_count;
    uint64_t index_mask;
    uint64_t doorbell;
    struct printf_messages messages;
};

static struct lock servers_lock; /* guards the starting of `servers` */
static struct server servers[HB_MAX_AGENTS];

static void call_host_function(uint64_t words[LANE_WORDS])
{
    uint64_t results[2] = {0};
    ((void (*)(uint64_t *, const uint64_t *))words[0])(results, words + 1);
    memcpy(words, results, sizeof(results));
}

static void serve_lane(struct server *server, uint32_t service, uint64_t words[LANE_WORDS])
{
    if (service == SERVICE_PRINTF) {
        printf_serve(&server->messages, words);
        if (server->messages.assertion_failed)
            server->device->agent->assertion_failed = true;
    } else if (service == SERVICE_MEMORY && words[0]) {
        heap_release(server->device, words[0]);
    } else if (service == SERVICE_MEMORY) {
        words[0] = heap_grow(server->device, words[1]);
    } else if (service == SERVICE_CALL && words[0]) {
        call_host_function(words);
    } else {
        error_log("a kernel asked for host service %u, which is unknown or lacks its argument", service);
        words[0] = 0;
    }
}

static void serve_ready_packets(struct server *server)
{
    /* Pairs with the release by which a wave pushes its packet. */
    uint64_t link = atomic_exchange_explicit(&server->stacks->ready, 0, memory_order_acquire);

    for (uint64_t served = 0; link; served++) {
        uint64_t index = link & server->index_mask;
        if (index >= server->packet_count || served == server->packet_count) {
            error_log("a kernel has overwritten the buffer that carries printf and malloc");
            return;
        }
        struct packet_header *header = &server->headers[index];
        link = header->next;
        for (uint64_t lanes = header->active_lanes; lanes; lanes &= lanes - 1)
            serve_lane(server, header->service, server->payloads[index].lanes[__builtin_ctzll(lanes)]);
        /* Pairs with the acquire of the waiting wave, which owns the packet again from here on. */
        atomic_fetch_and_explicit(&header->control, ~(uint32_t)PACKET_WAITING, memory_order_release);
    }
}

static void *serve(void *data)
{
    struct server *server = data;
    for (int64_t rings = 0;;) {
        rings = hb_doorbell_wait(server->doorbell, rings);
        serve_ready_packets(server);
    }
    return NULL;
}

/*
 * The device libraries take a packet without looking whether one is left, so there has to be one for each resident
 * wave. There are as many again for waves that hold one while their queue is switched out.
 */
static enum hb_status create_packets(struct server *server)
{
    struct hb_agent *agent = server->device->agent;
    const struct hb_agent_info *info = &agent->info;
    uint64_t count = max_u64(2 * (uint64_t)info->compute_units * info->waves_per_unit, 2);
    size_t payloads_offset = align_up(sizeof(struct packet_stacks) + count * sizeof(struct packet_header), 4 * KIB);
    void *memory = NULL;
    enum hb_status status =
        hb_memory_allocate(agent, HB_MEMORY_HOST, payloads_offset + count * sizeof(struct packet_payload), 0, &memory);
    if (status != HB_OK)
        return status;

    server->stacks = memory;
    server->headers = (struct packet_header *)(server->stacks + 1);
    server->payloads = (struct packet_payload *)((char *)memory + payloads_offset);
    server->packet_count = count;
    server->index_mask = UINT64_MAX >> __builtin_clzll(count - 1);

    uint64_t first_tag = server->index_mask + 1;
    for (uint64_t i = 0; i < count; i++)
        server->headers[i] = (struct packet_header){.next = i + 1 < count ? first_tag + i + 1 : 0};
    *server->stacks = (struct packet_stacks){
        .headers = server->headers,
        .payloads = server->payloads,
        .doorbell = server->doorbell,
        .free = first_tag,
        .index_mask = server->index_mask,
    };
    return HB_OK;
}

static hipError_t start(struct server *server)
{
    enum hb_status status = server->doorbell ? HB_OK : hb_doorbell_create(&server->doorbell);
    if (status == HB_OK)
        status = create_packets(server);
    if (status != HB_OK)
        return error_report(error_from_status(status), "cannot set up printf and malloc for kernels on device %d",
                            server->device->ordinal);
    if (spawn_thread("hip-hostcall", serve, server))
        return hipSuccess;
    hb_memory_free(server->stacks);
    server->stacks = NULL;
    return error_report(hipErrorOutOfMemory, "cannot start a thread for printf and malloc in kernels");
}

hipError_t hostcall_buffer(struct device *device, void **address)
{
    struct server *server = &servers[device->ordinal];
    hipError_t error = hipSuccess;

    lock_acquire(&servers_lock);
    if (!server->stacks && device->agent->info.host_atomics) {
        server->device = device;
        error = start(server);
    } else if (!server->device) {
        server->device = device;
        error_log(
            "the link to device %d carries no atomics, so a kernel that calls printf, assert or malloc will fault",
            device->ordinal);
    }
    *address = server->stacks;
    lock_release(&servers_lock);
    return error;
}
