/*
 * Takes the steps on its command line, and prints a line for each that has a result:
 *   open LIBRARY   close   chdir FOLDER   rename FROM TO   device N   reset   unit_0   unit_1   bytes-read
 * With no library open, the units are the program's own.
 */
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void need(int holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "%s failed\n", what);
    exit(1);
}

static void call_unit(void *library, const char *name)
{
    hipError_t (*unit)(int *) = (hipError_t(*)(int *))dlsym(library, name);
    int *on_device = NULL;
    int result = 0;

    need(unit && hipMalloc((void **)&on_device, sizeof(result)) == hipSuccess, name);
    hipError_t error = unit(on_device);
    if (error == hipSuccess)
        error = hipMemcpy(&result, on_device, sizeof(result), hipMemcpyDeviceToHost);
    if (error == hipSuccess)
        printf("%x\n", result);
    else
        puts(hipGetErrorName(error));
    need(hipFree(on_device) == hipSuccess, "hipFree");
}

static void print_bytes_read(void)
{
    char line[64];
    FILE *counts = fopen("/proc/self/io", "re");

    need(counts && fgets(line, sizeof(line), counts), "reading /proc/self/io");
    fputs(line + strlen("rchar: "), stdout);
    fclose(counts);
}

int main(int argc, char **argv)
{
    void *library = RTLD_DEFAULT;

    for (int i = 1; i < argc; i++) {
        const char *step = argv[i];
        if (strcmp(step, "open") == 0) {
            library = dlopen(argv[++i], RTLD_NOW);
            need(library != NULL, dlerror());
        } else if (strcmp(step, "close") == 0) {
            need(dlclose(library) == 0, step);
        } else if (strcmp(step, "chdir") == 0) {
            need(chdir(argv[++i]) == 0, step);
        } else if (strcmp(step, "rename") == 0) {
            need(rename(argv[i + 1], argv[i + 2]) == 0, step);
            i += 2;
        } else if (strcmp(step, "device") == 0) {
            need(hipSetDevice((int)strtol(argv[++i], NULL, 10)) == hipSuccess, step);
        } else if (strcmp(step, "reset") == 0) {
            need(hipDeviceReset() == hipSuccess, step);
        } else if (strcmp(step, "bytes-read") == 0) {
            print_bytes_read();
        } else {
            call_unit(library, step);
        }
    }
    return 0;
}
