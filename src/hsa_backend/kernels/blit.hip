/*
 * The runtime's copy and fill kernels. Neighbouring lanes move neighbouring 16 bytes, stored aligned; the first lanes
 * also take the odd bytes at both ends. Built with no headers and no device library, for every GPU.
 */
#include "arguments.h"

#define DEVICE static __attribute__((device, always_inline)) inline
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(BLIT_BLOCK, BLIT_BLOCK))) void
#define GLOBAL __attribute__((address_space(1)))

typedef unsigned Words __attribute__((ext_vector_type(4)));
typedef Words UnalignedWords __attribute__((aligned(1)));

struct Copy {
    unsigned long from;

    __attribute__((device)) unsigned char byte(unsigned long offset) const
    {
        return *(const GLOBAL unsigned char *)(from + offset);
    }
    __attribute__((device)) Words words(unsigned long offset) const
    {
        return *(const GLOBAL UnalignedWords *)(from + offset);
    }
};

struct Fill {
    unsigned pattern;

    __attribute__((device)) unsigned char byte(unsigned long offset) const
    {
        return (unsigned char)(pattern >> (offset % 4 * 8));
    }
    __attribute__((device)) Words words(unsigned long offset) const
    {
        return __builtin_rotateright32(pattern, offset % 4 * 8);
    }
};

/* `lanes` is at least BLIT_LANE_BYTES. */
template <class Source>
DEVICE void write_row(unsigned long to, Source source, unsigned long size, unsigned long lane, unsigned long lanes)
{
    unsigned long head = -to % BLIT_LANE_BYTES;
    head = head < size ? head : size;
    unsigned long tail = size - (size - head) % BLIT_LANE_BYTES;

    if (lane < head)
        *(GLOBAL unsigned char *)(to + lane) = source.byte(lane);
    if (tail + lane < size)
        *(GLOBAL unsigned char *)(to + tail + lane) = source.byte(tail + lane);
    for (unsigned long offset = head + lane * BLIT_LANE_BYTES; offset < tail; offset += lanes * BLIT_LANE_BYTES)
        *(GLOBAL Words *)(to + offset) = source.words(offset);
}

DEVICE unsigned long global_lane()
{
    return (unsigned long)__builtin_amdgcn_workgroup_id_x() * BLIT_BLOCK + __builtin_amdgcn_workitem_id_x();
}

DEVICE unsigned long row_address(const blit_side &side, unsigned long y, unsigned long z)
{
    return side.address + y * side.pitch + z * side.slice;
}

template <bool fill> DEVICE void write_box(const blit_box &box)
{
    unsigned long lane = global_lane() & (box.lanes - 1);
    for (unsigned long z = __builtin_amdgcn_workgroup_id_y(); z < box.depth; z += box.slice_step) {
        for (unsigned long y = global_lane() >> __builtin_ctzl(box.lanes); y < box.height; y += box.row_step) {
            if (fill)
                write_row(row_address(box.to, y, z), Fill{(unsigned)box.from.address}, box.width, lane, box.lanes);
            else
                write_row(row_address(box.to, y, z), Copy{row_address(box.from, y, z)}, box.width, lane, box.lanes);
        }
    }
}

KERNEL __libhip_copy(blit_range range)
{
    write_row(range.to, Copy{range.from}, range.size, global_lane(), range.lanes);
}

KERNEL __libhip_fill(blit_range range)
{
    write_row(range.to, Fill{(unsigned)range.from}, range.size, global_lane(), range.lanes);
}

KERNEL __libhip_copy_box(blit_box box)
{
    write_box<false>(box);
}

KERNEL __libhip_fill_box(blit_box box)
{
    write_box<true>(box);
}

/*
 * A release at system scope. Clang 19 to 21 drop the wait for the cache's write-back where they see no earlier store
 * in the kernel, and the store that follows can then overtake it.
 */
DEVICE void release_to_system()
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "");
#if defined(__GFX9__)
    __asm__ volatile("s_waitcnt vmcnt(0)" ::: "memory");
#elif defined(__GFX12__)
    __asm__ volatile("s_wait_storecnt 0" ::: "memory");
#endif
}

template <class Word> DEVICE void use_word(const blit_word &word)
{
    auto *address = (GLOBAL Word *)word.address;
    auto value = (Word)word.value;
    if (word.action == BLIT_WRITE || word.action == BLIT_ADD) {
        release_to_system();
        if (word.action == BLIT_ADD)
            __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
        else
            __hip_atomic_store(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
        return;
    }
    for (;; __builtin_amdgcn_s_sleep(16)) {
        Word seen = __hip_atomic_load(address, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) & word.mask;
        if (word.action == BLIT_WAIT_AT_LEAST  ? seen >= value
            : word.action == BLIT_WAIT_EQUAL   ? seen == value
            : word.action == BLIT_WAIT_ANY_SET ? (seen & value) != 0
                                               : (Word)(~(seen | value) & word.mask) != 0)
            return;
    }
}

extern "C" __attribute__((global)) void __libhip_word(blit_word word)
{
    if (word.action == BLIT_START_GRID_BARRIER) {
#if defined(__GFX7__) || defined(__GFX8__) || defined(__GFX9__) || defined(__GFX10__)
        __builtin_amdgcn_ds_gws_init((unsigned)word.value, 0);
#endif
    } else if (word.wide) {
        use_word<unsigned long>(word);
    } else {
        use_word<unsigned>(word);
    }
}
