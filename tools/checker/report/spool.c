#include "checker/report/spool.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "checker/report/support.h"

static const char *path;

__attribute__((constructor(101))) static void start(void)
{
    path = report_variable(SPOOL_VARIABLE);
    /* Jansson would otherwise open /dev/urandom in the middle of the user's program. */
    json_object_seed(1);
}

void spool_write(const char *type, json_t *record)
{
    static atomic_bool has_complained;

    json_object_set_new(report_need(record), "type", json_string(type));
    json_object_set_new(record, "pid", json_integer(getpid()));
    char *text = report_need(json_dumps(record, JSON_COMPACT));
    char *line = report_format("%s\n", text);

    if (path && !report_append(path, line) && !atomic_exchange(&has_complained, true))
        dprintf(STDERR_FILENO, "hip-run: the results of process %d will be missing from hip-run's files: %s\n",
                getpid(), strerror(errno));
    free(line);
    free(text);
    json_decref(record);
}
