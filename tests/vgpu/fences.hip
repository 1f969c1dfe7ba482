// Kernels that pass data between waves, each as the compiler makes it and with a part of a fence removed. Comments in
// the assembly tell remove-fences what to take out. `in` is zeroed device memory, and each must leave 7s in `out`.
#include "kernels.h"

#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 2 * GROUP_SIZE))) void
#define HELPER __attribute__((device, always_inline)) static inline

// The arguments are loaded first, so that their wait is not among those that are removed.
#define FENCE(order, scope, treatment)                                                                                 \
    do {                                                                                                               \
        asm volatile("; " treatment : : "s"(out), "s"(in) : "memory");                                                 \
        __builtin_amdgcn_fence(order, scope);                                                                          \
        asm volatile("; keep" : : : "memory");                                                                         \
    } while (0)

HELPER unsigned thread()
{
    return __builtin_amdgcn_workitem_id_x();
}

HELPER bool gives()
{
    return __builtin_amdgcn_workgroup_id_x() == 0;
}

// Each flag has a cache line of its own, after the data.
HELPER unsigned *flag(unsigned *in, unsigned number)
{
    return in + 2 * GROUP_SIZE + 32 * number;
}

HELPER void set(unsigned *word, unsigned value)
{
    __hip_atomic_store(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

HELPER unsigned await(unsigned *word)
{
    unsigned value = 0;
    while (!(value = __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)))
        __builtin_amdgcn_s_sleep(1);
    return value;
}

HELPER void synchronize()
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// Workgroup 1 reads a word, workgroup 0 then writes it and sets a flag, and workgroup 1 gives what it reads next.
#define HAND_OVER(name, scope, release, acquire)                                                                       \
    KERNEL name(KERNEL_PARAMETERS)                                                                                     \
    {                                                                                                                  \
        unsigned *word = in + thread();                                                                                \
        /* The compiler may not know that one lane is left, or it would use scalar loads. */                           \
        asm volatile("" : "+v"(word));                                                                                 \
        if (thread() != 0)                                                                                             \
            return;                                                                                                    \
        if (gives()) {                                                                                                 \
            await(flag(in, 0));                                                                                        \
            *word = 7;                                                                                                 \
            FENCE(__ATOMIC_RELEASE, scope, release);                                                                   \
            set(flag(in, 1), 1);                                                                                       \
        } else {                                                                                                       \
            set(flag(in, 0), *word + 1);                                                                               \
            await(flag(in, 1));                                                                                        \
            FENCE(__ATOMIC_ACQUIRE, scope, acquire);                                                                   \
            *out = *word;                                                                                              \
        }                                                                                                              \
    }

HAND_OVER(hand_over, "agent", "keep", "keep")
HAND_OVER(hand_over_for_system, "", "keep", "keep")
HAND_OVER(no_wait_for_system, "", "remove waits", "keep")
HAND_OVER(no_release, "agent", "remove fence", "keep")
HAND_OVER(no_acquire, "agent", "keep", "remove fence")

// The two halves of a workgroup exchange words through global memory.
#define EXCHANGE(name, treatment)                                                                                      \
    KERNEL name(KERNEL_PARAMETERS)                                                                                     \
    {                                                                                                                  \
        in[thread()] = 7;                                                                                              \
        FENCE(__ATOMIC_RELEASE, "workgroup", treatment);                                                               \
        __builtin_amdgcn_s_barrier();                                                                                  \
        FENCE(__ATOMIC_ACQUIRE, "workgroup", treatment);                                                               \
        out[thread()] = in[thread() ^ GROUP_SIZE];                                                                     \
    }

EXCHANGE(exchange, "keep")
EXCHANGE(exchange_with_no_fence, "remove fence")

// The rest are right as they stand, though a store is still in flight or a load gets old bytes.

// All the waves store, and the last thread releases for them. The first thread of the other workgroup acquires for all.
KERNEL one_thread_releases(KERNEL_PARAMETERS)
{
    if (gives()) {
        in[thread()] = 7;
        synchronize();
        if (thread() == 2 * GROUP_SIZE - 1)
            __hip_atomic_store(flag(in, 0), 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
        return;
    }
    if (thread() == 0) {
        await(flag(in, 0));
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
    }
    synchronize();
    out[thread()] = in[thread()];
}

// The first half of the workgroup stores twice and ends. A chip counts it at the barrier once its stores have arrived.
KERNEL half_leaves_early(KERNEL_PARAMETERS)
{
    if (thread() < GROUP_SIZE) {
        in[thread()] = 7;
        asm volatile("" : : : "memory");
        out[thread()] = 7;
        return;
    }
    synchronize();
    out[thread()] = in[thread() - GROUP_SIZE];
}

KERNEL flags_in_any_order(KERNEL_PARAMETERS)
{
    if (gives()) {
        set(flag(in, 0), 3);
        set(flag(in, 1), 4);
    } else {
        unsigned later = await(flag(in, 1));
        out[thread()] = later + await(flag(in, 0));
    }
}

// Workgroup 1 has the word in its cache when it starts a loop of compare-and-swap, which multiplies it.
KERNEL swap_from_a_guess(KERNEL_PARAMETERS)
{
    unsigned *word = in + thread();

    asm volatile("" : "+v"(word));
    if (thread() != 0)
        return;
    if (gives()) {
        await(flag(in, 0));
        set(flag(in, 1), 1 + __hip_atomic_fetch_add(word, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT));
        return;
    }
    set(flag(in, 0), *word + 1);
    await(flag(in, 1));
    asm volatile("" : : : "memory");
    unsigned guess = *word;
    while (!__hip_atomic_compare_exchange_strong(word, &guess, 7 * guess, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                                 __HIP_MEMORY_SCOPE_AGENT))
        continue;
    *out = await(word);
}
