/* Preloaded by `times`. At exit, adds a line with the CPU nanoseconds of the virtual GPU's threads to a file. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long long time_of_device_thread(const char *folder)
{
    char path[64];
    char name[16] = "";
    unsigned long long nanoseconds = 0;

    snprintf(path, sizeof(path), "%s/comm", folder);
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    snprintf(path, sizeof(path), "%s/schedstat", folder);
    if (fgets(name, sizeof(name), file) && strcmp(name, "vgpu\n") == 0 && (file = freopen(path, "r", file)) &&
        fscanf(file, "%llu", &nanoseconds) != 1)
        nanoseconds = 0;
    if (file)
        fclose(file);
    return nanoseconds;
}

__attribute__((destructor)) static void report(void)
{
    const char *name = getenv("DEVICE_TIME_FILE");
    unsigned long long total = 0;
    glob_t threads;

    if (!name || glob("/proc/self/task/*", 0, NULL, &threads) != 0)
        return;
    for (size_t i = 0; i < threads.gl_pathc; i++)
        total += time_of_device_thread(threads.gl_pathv[i]);
    globfree(&threads);

    FILE *file = fopen(name, "a");
    if (file) {
        fprintf(file, "%llu\n", total);
        fclose(file);
    }
}
