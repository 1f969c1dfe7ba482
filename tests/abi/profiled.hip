/* profiled [TOOL]: the calls that profiler.py expects a profiler to see. With TOOL, that attaches after the first ones.
 */
#include <dlfcn.h>
#include <hip/hip_runtime.h>
#include <stdlib.h>

__global__ void add(int *sum, int value)
{
    *sum += value;
}

static bool attach(const char *tool)
{
    void *library = dlopen("librocprofiler-register.so.0", RTLD_LAZY | RTLD_NOLOAD);
    void *invoke = library ? dlsym(library, "rocprofiler_register_invoke_all_registrations") : nullptr;
    return invoke && setenv("ROCPROFILER_REGISTER_LIBRARY", tool, 1) == 0 && reinterpret_cast<int (*)()>(invoke)() == 0;
}

int main(int count, char **arguments)
{
    int *sum = nullptr;
    int value = 20;
    void *values[] = {&sum, &value};
    hipFunction_t function = nullptr;

    bool failed = hipHostMalloc(&sum, sizeof(*sum)) != hipSuccess;
    if (failed)
        return 1;
    *sum = 0;
    add<<<1, 1>>>(sum, 1);
    failed |= count > 1 && !attach(arguments[1]);
    add<<<1, 1>>>(sum, 300);
    failed |= hipGetFuncBySymbol(&function, reinterpret_cast<const void *>(add)) != hipSuccess;
    failed |= hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, values, nullptr) != hipSuccess;
    failed |= hipLaunchKernel_spt(reinterpret_cast<const void *>(add), 1, 1, values) != hipSuccess;
    failed |= hipDeviceSynchronize() != hipSuccess;
    failed |= hipSetDevice(-1) != hipErrorInvalidDevice;
    failed |= hipGetLastError() != hipErrorInvalidDevice;
    return failed || *sum != 341;
}
