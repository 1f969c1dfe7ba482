/* Exit waits for work in flight, even after a dlclose() that gave up waiting for a blocked stream. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <hip/hip_runtime_api.h>

static atomic_bool closed, finished;

static void outlast_the_close(void *unused)
{
    (void)unused;
    while (!closed)
        usleep(10 * 1000);
    usleep(500 * 1000);
    finished = true;
}

/* It is registered before HIP starts, and so runs after HIP's own handler. */
static void check_finished(void)
{
    if (!finished) {
        fputs("exit did not wait for the stream\n", stderr);
        _exit(1);
    }
}

int main(int argc, char **argv)
{
    hipStream_t stream = NULL;
    if (argc != 2 || atexit(check_finished) != 0)
        return 1;
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*run)(void) = plugin ? (int (*)(void))dlsym(plugin, "plugin_run") : NULL;
    /* The plugin's hipFree() of device 0's memory must not meet the blocked stream, so that is on device 1. */
    if (!run || hipSetDevice(1) != hipSuccess || run() != 0 || hipStreamCreate(&stream) != hipSuccess ||
        hipSetDevice(0) != hipSuccess || run() != 0 ||
        hipLaunchHostFunc(stream, outlast_the_close, NULL) != hipSuccess || dlclose(plugin) != 0)
        return 1;
    closed = true;
    return 0;
}
