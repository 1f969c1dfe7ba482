// Kernels for the virtual GPU's own tests. They use the compiler's built-ins alone, so that no runtime is involved.
#include "kernels.h"

#define KERNEL extern "C" __attribute__((global)) void
#define HELPER __attribute__((device)) static

HELPER unsigned group()
{
    return __builtin_amdgcn_workgroup_id_x();
}

HELPER unsigned item()
{
    return group() * GROUP_SIZE + __builtin_amdgcn_workitem_id_x();
}

HELPER bool leads()
{
    return __builtin_amdgcn_workitem_id_x() == 0;
}

HELPER void wait_until(unsigned *word, unsigned least)
{
    while (__atomic_load_n(word, __ATOMIC_RELAXED) < least)
        __builtin_amdgcn_s_sleep(1);
}

KERNEL fill(KERNEL_PARAMETERS)
{
    out[item()] = value;
}

KERNEL copy(KERNEL_PARAMETERS)
{
    out[item()] = in[item()];
}

// Each workgroup records how many ran before it.
KERNEL take_number(KERNEL_PARAMETERS)
{
    if (leads())
        out[group()] = __atomic_fetch_add(in, 1, __ATOMIC_RELAXED);
}

// Each workgroup counts itself in `out`, and waits for `in` to reach `value`.
KERNEL arrive_and_wait(KERNEL_PARAMETERS)
{
    if (leads())
        __atomic_fetch_add(out, 1, __ATOMIC_RELAXED);
    wait_until(in, value);
}

// Two workgroups count `out` up in turns. Each polls it under the lock at `in`, which it holds for `value` more steps.
KERNEL take_turns_under_a_lock(KERNEL_PARAMETERS)
{
    for (unsigned count = 0; count < TURNS && leads();) {
        while (__atomic_exchange_n(in, 1, __ATOMIC_ACQUIRE))
            ;
        count = *out;
        if (count % 2 == group() && count < TURNS)
            *out = count + 1;
#pragma nounroll
        for (unsigned step = 0; step < value; step++)
            asm volatile("");
        __atomic_store_n(in, 0, __ATOMIC_RELEASE);
    }
}

KERNEL copy_for_system(KERNEL_PARAMETERS)
{
    out[item()] = __atomic_load_n(&in[item()], __ATOMIC_RELAXED);
}

// One side of Dekker's algorithm, `value` times: stores its count in `in`, and then records the other side's in `out`.
KERNEL store_then_load(KERNEL_PARAMETERS)
{
    for (unsigned count = 1; count <= value && leads(); count++) {
        __atomic_store_n(in, count, __ATOMIC_SEQ_CST);
        out[count] = __atomic_load_n(in + OTHER_COUNT, __ATOMIC_SEQ_CST);
    }
}

// Loads four words at once, by one lane and by all in turn, `value` times. Sets `out` if they ever differ.
KERNEL load_four_words(KERNEL_PARAMETERS)
{
    typedef unsigned four_words __attribute__((ext_vector_type(4)));
    for (unsigned round = 0; round < value; round++) {
        if (round % 2 && !leads())
            continue;
        four_words words = *reinterpret_cast<volatile four_words *>(in);
        if (words.x != words.y || words.x != words.z || words.x != words.w)
            *out = 1;
    }
}

template <unsigned words> HELPER unsigned sum_through_scratch(unsigned step)
{
    volatile unsigned stack[words];
    unsigned sum = 0;
    for (unsigned i = 0; i < 4; i++)
        stack[words - 1 - i * step] = item() + i;
    for (unsigned i = 0; i < 4; i++)
        sum += stack[words - 1 - i * step];
    return sum;
}

KERNEL small_scratch(KERNEL_PARAMETERS)
{
    out[item()] = sum_through_scratch<SMALL_SCRATCH_WORDS>(value);
}

KERNEL large_scratch(KERNEL_PARAMETERS)
{
    out[item()] = sum_through_scratch<LARGE_SCRATCH_WORDS>(value);
}

// As arrive_and_wait. A lane whose scratch has changed meanwhile sets the second word of `out`.
KERNEL wait_with_scratch(KERNEL_PARAMETERS)
{
    volatile unsigned stack[SMALL_SCRATCH_WORDS];
    for (unsigned i = 0; i < SMALL_SCRATCH_WORDS; i++)
        stack[i] = item() + value;
    if (leads())
        __atomic_fetch_add(out, 1, __ATOMIC_RELAXED);
    wait_until(in, value);
    if (stack[group() % SMALL_SCRATCH_WORDS] != item() + value)
        out[1] = 1;
}

// Each lane stores 7 in an array, and reads it back. The upper half of the lanes read `value` words further on.
KERNEL read_past_scratch(KERNEL_PARAMETERS)
{
    volatile unsigned stack[SMALL_SCRATCH_WORDS];
    stack[0] = 7;
    out[item()] = stack[item() < GROUP_SIZE / 2 ? 0 : value];
}

// Reads word `value` of the LDS that the packet asks for, and which nothing has written.
KERNEL read_lds(KERNEL_PARAMETERS)
{
    extern __attribute__((shared)) unsigned lds[];
    out[item()] = lds[value + item()];
}

KERNEL write_lds(KERNEL_PARAMETERS)
{
    extern __attribute__((shared)) volatile unsigned words[];
    words[item()] = value;
}

// Each lane stores to a word of LDS and adds to it, and gives what the addition found.
KERNEL update_lds(KERNEL_PARAMETERS)
{
    extern __attribute__((shared)) volatile unsigned words[];
    words[value + item()] = 7;
    out[item()] = 1 + __atomic_fetch_add(&words[value + item()], 1, __ATOMIC_RELAXED);
}

KERNEL read_hidden(KERNEL_PARAMETERS)
{
    out[item()] = static_cast<const unsigned *>((const void *)__builtin_amdgcn_implicitarg_ptr())[value];
}

// As arrive_and_wait. Each workgroup then records where it runs, as HIP's __smid() has it.
KERNEL name_unit(KERNEL_PARAMETERS)
{
#define REGISTER_FIELD(number, offset, width) __builtin_amdgcn_s_getreg((width - 1) << 11 | offset << 6 | number)
    if (leads())
        __atomic_fetch_add(in, 1, __ATOMIC_RELAXED);
    wait_until(in, value);
#if defined(__gfx942__)
    out[group()] = REGISTER_FIELD(20, 0, 4) << 6 | REGISTER_FIELD(4, 13, 2) << 4 | REGISTER_FIELD(4, 8, 4);
#elif defined(__gfx90a__)
    out[group()] = REGISTER_FIELD(4, 13, 3) << 4 | REGISTER_FIELD(4, 8, 4);
#else
    out[group()] = REGISTER_FIELD(23, 18, 3) << 5 | REGISTER_FIELD(23, 16, 1) << 4 | REGISTER_FIELD(23, 10, 4);
#endif
}

// Ten instructions, with its end.
KERNEL idle(KERNEL_PARAMETERS)
{
    asm volatile(".rept 9\ns_nop 0\n.endr");
}

KERNEL trap(KERNEL_PARAMETERS)
{
    __builtin_trap();
}

KERNEL illegal(KERNEL_PARAMETERS)
{
    asm volatile(".long 0xffffffff");
}

// As a hostcall does: `out` is a signal's value, `in` its mailbox and `value` its event.
KERNEL interrupt_host(KERNEL_PARAMETERS)
{
    if (!leads())
        return;
    __atomic_store_n(out, 0, __ATOMIC_SEQ_CST);
    __atomic_store_n(reinterpret_cast<unsigned long *>(in), value, __ATOMIC_SEQ_CST);
    __builtin_amdgcn_s_sendmsg(1, value & 0xff);
}

#if defined(__gfx90a__) || defined(__gfx1030__)
KERNEL set_up_grid_barrier(KERNEL_PARAMETERS)
{
    __builtin_amdgcn_ds_gws_init(value - 1, 0);
}

// Twice, each of `value` workgroups counts itself and then reads the count behind the barrier.
KERNEL meet_at_grid_barrier(KERNEL_PARAMETERS)
{
    for (unsigned round = 0; round < 2 && leads(); round++) {
        __atomic_fetch_add(in + round, 1, __ATOMIC_RELAXED);
        __builtin_amdgcn_ds_gws_barrier(value - 1, 0);
        out[group()] += __atomic_load_n(in + round, __ATOMIC_RELAXED);
    }
}
#endif
