/*
 * The device's side of a hostcall: a warp takes a packet from the runtime's buffer, fills in eight words for each
 * active lane, rings a signal and waits for the answer. The layouts are those of AMD's runtime, so these kernels run on
 * it as well as on libhip.
 */
#pragma once

#include "warp.h"

namespace libhip
{
enum class Service : uint32_t {
    print = 2,
    device_memory = 3,
};

struct HostcallWords {
    uint64_t at[8];
};

struct HostcallHeader {
    uint64_t next;
    uint64_t active_lanes;
    Service service;
    uint32_t waiting; /* Bit 0, which the host clears. */
};

struct HostcallSignal {
    uint64_t kind;
    uint64_t value;
    uint64_t *mailbox; /* Null if the signal raises no interrupt. */
    uint32_t event;
};

/*
 * A link in either stack has a packet's index in its low bits and a count of the packet's uses above them. The count
 * makes a compare-and-swap fail if the packet was taken and put back meanwhile.
 */
struct HostcallBuffer {
    HostcallHeader *headers;
    HostcallWords (*payloads)[64];
    HostcallSignal *doorbell;
    uint64_t free_stack;
    uint64_t ready_stack;
    uint64_t index_mask;

    template <int Order, class T> static LIBHIP_DEVICE T load(T *address)
    {
        return __hip_atomic_load(address, Order, __HIP_MEMORY_SCOPE_SYSTEM);
    }

    /*
     * Swaps the top of a stack. Its release pairs with the acquire of whoever next takes the packet off the stack, and
     * its acquire with the release of whoever pushed it.
     */
    static LIBHIP_DEVICE bool replace(uint64_t *stack, uint64_t top, uint64_t new_top)
    {
        return __hip_atomic_compare_exchange_strong(stack, &top, new_top, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED,
                                                    __HIP_MEMORY_SCOPE_SYSTEM);
    }

    LIBHIP_DEVICE uint64_t take_free_packet()
    {
        for (;; __builtin_amdgcn_s_sleep(1)) {
            uint64_t top = load<__ATOMIC_ACQUIRE>(&free_stack);
            if (top && replace(&free_stack, top, load<__ATOMIC_RELAXED>(&headers[top & index_mask].next)))
                return top;
        }
    }

    LIBHIP_DEVICE void push(uint64_t *stack, uint64_t link)
    {
        for (;; __builtin_amdgcn_s_sleep(1)) {
            uint64_t top = load<__ATOMIC_RELAXED>(stack);
            __hip_atomic_store(&headers[link & index_mask].next, top, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
            if (replace(stack, top, link))
                return;
        }
    }

    LIBHIP_DEVICE void ring()
    {
        __hip_atomic_fetch_add(&doorbell->value, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
        if (!doorbell->mailbox)
            return;
        uint32_t event = doorbell->event;
        __hip_atomic_store(doorbell->mailbox, event, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
#if defined(__GFX9__) || defined(__GFX11__) || defined(__GFX12__)
        constexpr uint32_t event_bits = 0xffffff;
#elif defined(__GFX10__)
        constexpr uint32_t event_bits = 0x7fffff;
#else
        constexpr uint32_t event_bits = 0xff;
#endif
        constexpr int interrupt_message = 1;
        __builtin_amdgcn_s_sendmsg(interrupt_message, __builtin_amdgcn_readfirstlane(event & event_bits));
    }

    LIBHIP_DEVICE void submit_and_wait(uint64_t link, Service service, uint64_t active_lanes)
    {
        HostcallHeader &header = headers[link & index_mask];
        header.active_lanes = active_lanes;
        header.service = service;
        header.waiting = 1;
        push(&ready_stack, link);
        ring();
        while (load<__ATOMIC_ACQUIRE>(&header.waiting) & 1)
            __builtin_amdgcn_s_sleep(1);
    }

    LIBHIP_DEVICE void give_back(uint64_t link)
    {
        uint64_t next_use = link + index_mask + 1;
        push(&free_stack, next_use ? next_use : index_mask + 1);
    }
};

/* Returns the first word of the answer. The __syncwarp() calls hand the packet between the first lane and the rest. */
__device__ inline __attribute__((noinline)) uint64_t hostcall_through(HostcallBuffer *buffer, Service service,
                                                                      HostcallWords words)
{
    uint64_t active_lanes = __activemask();
    bool leads = is_first_active_lane();
    uint64_t link = leads ? buffer->take_free_packet() : 0;
    __syncwarp();
    link = uint64_t{static_cast<uint32_t>(__builtin_amdgcn_readfirstlane(link >> 32))} << 32 |
           static_cast<uint32_t>(__builtin_amdgcn_readfirstlane(link));

    HostcallWords &payload = buffer->payloads[link & buffer->index_mask][__lane_id()];
    payload = words;
    __syncwarp();
    if (leads)
        buffer->submit_and_wait(link, service, active_lanes);
    __syncwarp();
    uint64_t answer = payload.at[0];
    __syncwarp();
    if (leads)
        buffer->give_back(link);
    return answer;
}

LIBHIP_DEVICE uint64_t hostcall(Service service, const HostcallWords &words)
{
    auto *buffer = has_v5_arguments() ? hidden_argument<HostcallBuffer *>(80) : hidden_argument<HostcallBuffer *>(24);
    return hostcall_through(buffer, service, words);
}
} // namespace libhip
