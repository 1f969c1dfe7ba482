#include "hip-run/summary.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "util/array.h"
#include "util/macros.h"

enum {
    TABLE_ROWS = 15,
    TABLE_NAME_BYTES = 120
};

struct summary_row {
    enum summary_part part;
    const char *name;
    uint64_t count, unfinished; /* the times and bytes are those of the `count` that ended */
    uint64_t total, least, most, bytes;
};

static int compare_names(const void *first, const void *second)
{
    const struct summary_row *a = first;
    const struct summary_row *b = second;
    return a->part != b->part ? (int)a->part - (int)b->part : strcmp(a->name, b->name);
}

static int compare_totals(const void *first, const void *second)
{
    const struct summary_row *a = *(const struct summary_row *const *)first;
    const struct summary_row *b = *(const struct summary_row *const *)second;
    if (a->part != b->part || a->total == b->total)
        return compare_names(a, b);
    return a->total > b->total ? -1 : 1;
}

static struct summary_row *find_row(struct summary *summary, enum summary_part part, const char *name)
{
    void *found = tfind(&(struct summary_row){.part = part, .name = name}, &summary->tree, compare_names);
    if (found)
        return *(struct summary_row **)found;

    cli_require_memory(ARRAY_RESERVE(summary->rows, summary->capacity, summary->count + 1));
    struct summary_row *row = summary->rows[summary->count++] = cli_need(malloc(sizeof(*row)));
    *row = (struct summary_row){.part = part, .name = cli_need(strdup(name))};
    cli_need(tsearch(row, &summary->tree, compare_names));
    return row;
}

void summary_add(struct summary *summary, enum summary_part part, const char *name, uint64_t nanoseconds,
                 uint64_t bytes)
{
    struct summary_row *row = find_row(summary, part, name);
    row->least = row->count++ ? min_u64(row->least, nanoseconds) : nanoseconds;
    row->most = max_u64(row->most, nanoseconds);
    row->total += nanoseconds;
    row->bytes += bytes;
}

void summary_add_unfinished(struct summary *summary, enum summary_part part, const char *name)
{
    find_row(summary, part, name)->unfinished++;
}

static void sort(struct summary *summary)
{
    if (summary->count)
        qsort(summary->rows, summary->count, sizeof(*summary->rows), compare_totals);
}

json_t *summary_json(struct summary *summary)
{
    static const char *const kinds[] = {[SUMMARY_GPU] = "gpu", [SUMMARY_CALLS] = "call", [SUMMARY_RANGES] = "range"};
    json_t *rows = json_array();
    sort(summary);
    for (size_t i = 0; i < summary->count; i++) {
        const struct summary_row *row = summary->rows[i];
        json_t *object = json_pack("{s:s}", "kind", kinds[row->part]);
        json_object_set_new(object, "name", json_text(row->name));
        json_object_set_new(object, "count", json_integer((json_int_t)row->count));
        json_object_set_new(object, "unfinished", json_integer((json_int_t)row->unfinished));
        json_object_set_new(object, "total_ns", json_integer((json_int_t)row->total));
        json_object_set_new(object, "min_ns", json_integer((json_int_t)row->least));
        json_object_set_new(object, "max_ns", json_integer((json_int_t)row->most));
        json_object_set_new(object, "bytes", json_integer((json_int_t)row->bytes));
        json_array_append_new(rows, object);
    }
    return rows;
}

static void print_time(FILE *file, double nanoseconds)
{
    static const char *const units[] = {"us", "ms", "s"};
    size_t unit = 0;
    double value = nanoseconds / 1000;
    for (; value >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
        value /= 1000;
    fprintf(file, " %7.2f %-2s", value, units[unit]);
}

/* Prints only ASCII, since some terminals take the bytes above it for commands. */
static void print_name(FILE *file, const char *name)
{
    for (size_t i = 0; name[i] && i < TABLE_NAME_BYTES; i++)
        fputc(name[i] >= ' ' && name[i] <= '~' ? name[i] : '?', file);
    if (strlen(name) > TABLE_NAME_BYTES)
        fputs("...", file);
}

static void print_row(FILE *file, const struct summary_row *row)
{
    fprintf(file, "%9" PRIu64, row->count);
    if (row->count) {
        print_time(file, (double)row->total);
        print_time(file, (double)row->total / (double)row->count);
        print_time(file, (double)row->least);
        print_time(file, (double)row->most);
    } else {
        fprintf(file, "%11s%11s%11s%11s", "-", "-", "-", "-");
    }
    fputs("  ", file);
    print_name(file, row->name);
    if (row->bytes)
        fprintf(file, ", %" PRIu64 " bytes", row->bytes);
    if (row->unfinished)
        fprintf(file, " (%" PRIu64 " did not finish)", row->unfinished);
    fputc('\n', file);
}

/* Rows with unfinished work are always printed, because they show where a hang or a fault is. */
static void print_part(const struct summary *summary, enum summary_part part, const char *title, FILE *file)
{
    size_t seen = 0;
    size_t hidden = 0;
    for (size_t i = 0; i < summary->count; i++) {
        const struct summary_row *row = summary->rows[i];
        if (row->part != part)
            continue;
        if (seen++ == 0)
            fprintf(file, "\n%9s%11s%11s%11s%11s  %s\n", "Count", "Total", "Mean", "Min", "Max", title);
        if (seen <= TABLE_ROWS || row->unfinished)
            print_row(file, row);
        else
            hidden++;
    }
    if (hidden)
        fprintf(file, "%55sand %zu more, which the file lists\n", "", hidden);
}

void summary_print(struct summary *summary, FILE *file)
{
    sort(summary);
    print_part(summary, SUMMARY_GPU, "On the GPU", file);
    print_part(summary, SUMMARY_CALLS, "Calls", file);
    print_part(summary, SUMMARY_RANGES, "Ranges", file);
}

static void free_row(void *row)
{
    free((char *)((struct summary_row *)row)->name);
    free(row);
}

void summary_clear(struct summary *summary)
{
    tdestroy(summary->tree, free_row);
    free(summary->rows);
    *summary = (struct summary){0};
}
