/* Measures the memory that the whole process uses. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_GROWTH (4L << 20)

/* Each page counts once, though the virtual GPU maps those of buffers a second time. */
static inline long resident_bytes(void)
{
    char line[128];
    long kibibytes = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "re");
    while (file && fgets(line, sizeof(line), file))
        if (strncmp(line, "Pss_Anon:", 9) == 0 || strncmp(line, "Pss_Shmem:", 10) == 0)
            kibibytes += strtol(strchr(line, ':') + 1, NULL, 10);
    if (!kibibytes)
        abort();
    fclose(file);
    return kibibytes * 1024;
}

static inline bool stayed_level(const char *what, long before)
{
    long growth = resident_bytes() - before;
    printf("%s: grew by %ld KiB\n", what, growth / 1024);
    return growth < MOST_GROWTH;
}
