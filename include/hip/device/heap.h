/*
 * malloc and free in kernels. clang's wrapper of <new> builds new and delete on them.
 *
 * Memory comes from the runtime by hostcall. Large blocks go straight back to it. Small ones are rounded up to a power
 * of two and cut from slabs, which stay until the device is reset. Each code object has its own free lists; a block's
 * header has all that free() needs, so any kernel built with these headers may free it.
 */
#pragma once

#include "prelude.h"

#include "hostcall.h"

#include <new>
#include <stdlib.h>

/* If clang's wrapper header is in use, it defines malloc and free itself, over ockl.bc. */
#ifndef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__

namespace libhip
{
struct alignas(16) HeapBlock {
    HeapBlock *next_free;
    unsigned size_log2;
};

constexpr unsigned largest_small_block_log2 = 16;
constexpr size_t slab_size = size_t{2} << 20;

struct Heap {
    unsigned locked; /* Guards the rest. */
    char *slab;
    size_t slab_left;
    HeapBlock *free_lists[largest_small_block_log2 + 1];

    static LIBHIP_DEVICE Heap &instance()
    {
        static __device__ Heap heap;
        return heap;
    }

    static LIBHIP_DEVICE void *from_runtime(size_t size)
    {
        return reinterpret_cast<void *>(hostcall(Service::device_memory, {{0, size}}));
    }

    /* Lanes take turns: one that spun on the lock would keep the lane that holds it from running. */
    template <class Work> LIBHIP_DEVICE void with_lock(Work work)
    {
        for (uint64_t waiting = __activemask(); waiting; waiting &= waiting - 1) {
            if (__lane_id() == static_cast<unsigned>(__builtin_ctzll(waiting))) {
                while (__hip_atomic_exchange(&locked, 1U, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT))
                    __builtin_amdgcn_s_sleep(2);
                work();
                __hip_atomic_store(&locked, 0U, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
            }
            __syncwarp();
        }
    }

    LIBHIP_DEVICE HeapBlock *take_small(unsigned size_log2)
    {
        if (HeapBlock *block = free_lists[size_log2]) {
            free_lists[size_log2] = block->next_free;
            return block;
        }
        size_t size = size_t{1} << size_log2;
        if (slab_left < size) {
            void *fresh = from_runtime(slab_size);
            if (!fresh)
                return nullptr;
            slab = static_cast<char *>(fresh);
            slab_left = slab_size;
        }
        slab_left -= size;
        return reinterpret_cast<HeapBlock *>(slab + slab_left);
    }

    LIBHIP_DEVICE void *allocate(size_t size)
    {
        if (size == 0 || size > SIZE_MAX / 4)
            return nullptr;
        size += sizeof(HeapBlock);
        unsigned size_log2 = 64 - __builtin_clzll(size - 1);
        HeapBlock *block = nullptr;
        if (size_log2 > largest_small_block_log2)
            block = static_cast<HeapBlock *>(from_runtime(size));
        else
            with_lock([&] { block = take_small(size_log2); });
        if (!block)
            return nullptr;
        block->size_log2 = size_log2;
        return block + 1;
    }

    LIBHIP_DEVICE void release(void *pointer)
    {
        if (!pointer)
            return;
        HeapBlock *block = static_cast<HeapBlock *>(pointer) - 1;
        if (block->size_log2 > largest_small_block_log2) {
            hostcall(Service::device_memory, {{reinterpret_cast<uint64_t>(block), 0}});
            return;
        }
        with_lock([&] {
            block->next_free = free_lists[block->size_log2];
            free_lists[block->size_log2] = block;
        });
    }
};

/*
 * Debugging tools follow the heap by the calls of these two, and take the argument from its usual registers. Callers
 * pass it through in_register(), or the compiler would build a constant argument into the function.
 */
__device__ inline __attribute__((noinline)) void *heap_allocate(size_t size)
{
    return Heap::instance().allocate(size);
}

__device__ inline __attribute__((noinline)) void heap_release(void *pointer)
{
    Heap::instance().release(pointer);
}
} // namespace libhip

/* Gives null for a size of 0, and when the device has no memory left. Blocks are aligned to 16 bytes. */
extern "C" __device__ inline void *malloc(size_t size)
{
    return libhip::heap_allocate(libhip::in_register(size));
}

extern "C" __device__ inline void free(void *pointer)
{
    libhip::heap_release(libhip::in_register(pointer));
}

/* The virtual table of an abstract class refers to this function, so a kernel with such a class needs it to link. */
extern "C" __device__ __attribute__((weak, noreturn)) void __cxa_pure_virtual()
{
    __builtin_trap();
}

#endif

namespace std
{
using ::free;
using ::malloc;
} // namespace std
