/* Built with no header and no device library, for every target that the compiler knows. kernels.h describes them. */
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE static __attribute__((device))

DEVICE unsigned global_index()
{
    return __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x();
}

KERNEL count_launch(unsigned *counter, unsigned step, unsigned long index)
{
    counter[index] += step;
}

KERNEL wait_for_flag(unsigned *flags)
{
    __hip_atomic_store(flags + 1, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
    while (!__hip_atomic_load(flags, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM))
        __builtin_amdgcn_s_sleep(127);
}

KERNEL mix_words(unsigned *to, const unsigned *from, unsigned count, unsigned salt)
{
    unsigned index = global_index();
    if (index < count)
        to[index] = from[count - 1 - index] * 1664525U + salt;
}
