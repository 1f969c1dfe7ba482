/* --trace, before and after the command. Both functions exit with a message if they fail. */
#pragma once

#include <stdio.h>

#include "hip-run/records.h"

struct trace {
    const char *path;
    FILE *file;
    struct records records;
};

/* Makes the working file, and names it in the environment. */
void trace_begin(struct trace *trace, const char *path);

/* Writes the timeline, and prints the summary. Gives whether there was anything in it. */
bool trace_finish(struct trace *trace);
