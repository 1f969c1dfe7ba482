#include "hip-run/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "hip-run/environment.h"
#include "hip-run/output.h"
#include "hip-run/timeline.h"

static bool is_plain(FILE *file)
{
    struct stat status;
    return fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
}

/* A plain file is written anew from its start. A pipe or device is only appended to. */
static bool write_timeline(struct records *records, FILE *file, struct summary *summary)
{
    if (is_plain(file) && (fseek(file, 0, SEEK_SET) != 0 || ftruncate(fileno(file), 0) != 0))
        return false;
    timeline_write(records, file, summary);
    return fflush(file) == 0 && !ferror(file);
}

static void report(const struct records *records, struct summary *summary, const char *path)
{
    /* The table is built in memory, since stderr has no buffer and would take it byte by byte. */
    char *table = NULL;
    size_t size = 0;
    FILE *memory = cli_need(open_memstream(&table, &size));
    summary_print(summary, memory);
    fclose(memory);

    if (summary->count)
        cli_note("wrote a timeline to %s", path);
    else
        cli_note("wrote an empty timeline to %s, as the command made no HIP call through libhip", path);
    if (records->lost)
        cli_note("the timeline ends early: its working file filled the disk of TMPDIR, or reached %" PRIu64 " KiB",
                 records->capacity / 1024);
    if (records->damaged)
        cli_note("the timeline ends early: the command wrote over the memory that held it");
    fputs(table, stderr);
    free(table);
}

void trace_begin(struct trace *trace, const char *path)
{
    char *address = records_create(&trace->records);
    environment_set(TIMELINE_VARIABLE, address);
    free(address);
    environment_preload(LAYOUT_ROCTX);

    /* Should hip-run itself be killed, what it leaves is an empty timeline. */
    trace->path = path;
    struct output output = {.flag = "--trace", .path = path};
    output_open(&output, "w");
    trace->file = output.file;
    if (is_plain(trace->file) && !write_timeline(&trace->records, trace->file, &(struct summary){0}))
        cli_fail("--trace \"%s\": %s", path, strerror(errno));
    __fsetlocking(trace->file, FSETLOCKING_BYCALLER);
}

bool trace_finish(struct trace *trace)
{
    struct summary summary = {0};

    records_close(&trace->records);
    if (!write_timeline(&trace->records, trace->file, &summary) || fclose(trace->file) != 0)
        cli_fail("cannot write the timeline to \"%s\": %s", trace->path, strerror(errno));
    report(&trace->records, &summary, trace->path);
    bool has_calls = summary.count > 0;
    summary_clear(&summary);
    return has_calls;
}
