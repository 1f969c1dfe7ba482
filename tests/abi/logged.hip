/* logged [switch|many]: the calls whose log logged.py reads. */
#include <hip/hip_runtime.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern "C" __global__ void named_kernel(int *)
{
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    int device = 0;
    bool failed = false;

    printf("%d\n", getpid());
    if (strcmp(mode, "switch") == 0) {
        failed |= hipExtSetLoggingParams(3, 0, 0x80) != hipSuccess;
        named_kernel<<<1, 1>>>(&device);
        failed |= hipExtEnableLogging() != hipSuccess;
        named_kernel<<<1, 1>>>(&device);
        failed |= hipExtDisableLogging() != hipSuccess;
    }
    for (int i = 0; i < (strcmp(mode, "many") == 0 ? 10000 : 1); i++)
        failed |= hipGetDevice(&device) != hipSuccess;
    named_kernel<<<1, 1>>>(&device);
    for (int i = 0; i < 7; i++)
        failed |= hipSetDevice(-7) != hipErrorInvalidDevice;
    return failed;
}
