#include "report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/json.h"
#include "common/probe.h"

enum {
    TITLE_WIDTH = 46,
    CELL_WIDTH = 14,
    WIDE_CELL_WIDTH = 26,
};

enum table {
    TABLE_INSTRUCTIONS,
    TABLE_TIME,
    TABLE_EVENTS,
    TABLE_FIGURES,
};

/* What the workers of a subject found in their process. */
static const struct measurement *identity(const struct run *run, size_t subject)
{
    static const struct measurement unknown;
    for (size_t i = 0; i < run->result_count; i++)
        if (run->results[i].cells[subject].first.device[0])
            return &run->results[i].cells[subject].first;
    return &unknown;
}

static double value_in(enum table table, const struct cell *cell)
{
    if (cell->first.outcome != OUTCOME_MEASURED)
        return NAN;
    return table == TABLE_TIME || table == TABLE_FIGURES ? cell->median : cell->first.counts[STEP_INSTRUCTIONS];
}

static double hundredths(double value)
{
    return round(value * 100) / 100;
}

static void format_cell(enum table table, const struct cell *cell, char *text, size_t size)
{
    const struct measurement *first = &cell->first;
    double value = value_in(table, cell);
    if (first->outcome == OUTCOME_FAILED || first->outcome == OUTCOME_NOT_SUPPORTED)
        snprintf(text, size, "%s", first->outcome == OUTCOME_FAILED ? "FAILED" : "not supported");
    else if (isnan(value))
        snprintf(text, size, "-");
    else if (table == TABLE_EVENTS)
        snprintf(text, size, "%g/%g/%.0f/%g/%g", hundredths(isnan(first->packets) ? 0 : first->packets),
                 hundredths(first->counts[STEP_DMA_COPIES]), first->counts[STEP_ATOMICS],
                 hundredths(first->counts[STEP_MALLOCS]), hundredths(first->counts[STEP_SYSTEM_CALLS]));
    else
        snprintf(text, size, "%.*f", table != TABLE_INSTRUCTIONS && value < 100, value);
}

static bool belongs(enum table table, const struct run *run, const struct result *result)
{
    if ((result->row->unit != NULL) != (table == TABLE_FIGURES))
        return false;
    bool counted = false;
    for (size_t i = 0; i < run->subjects.count; i++)
        counted |= !isnan(value_in(table, &result->cells[i]));
    return counted || table == TABLE_TIME || table == TABLE_FIGURES;
}

static void print_table(const struct run *run, enum table table, const char *heading)
{
    const struct subjects *subjects = &run->subjects;
    int width = table == TABLE_EVENTS ? WIDE_CELL_WIDTH : CELL_WIDTH;
    bool with_ratio = subjects->count > 1 && table != TABLE_EVENTS;
    bool started = false;

    for (const struct result *result = run->results; result < run->results + run->result_count; result++) {
        if (!belongs(table, run, result))
            continue;
        if (!started) {
            printf("\n%-*s", TITLE_WIDTH, heading);
            for (size_t i = 0; i < subjects->count; i++)
                printf(" %*s", width, subjects->items[i].name);
            if (with_ratio)
                printf("  %s/%s", subjects->items[1].name, subjects->items[0].name);
            putchar('\n');
            started = true;
        }
        char text[128];
        snprintf(text, sizeof(text), result->row->unit ? "%s (%s)" : "%s", result->row->title, result->row->unit);
        printf("  %-*s", TITLE_WIDTH - 2, text);
        for (size_t i = 0; i < subjects->count; i++) {
            format_cell(table, &result->cells[i], text, sizeof(text));
            printf(" %*s", width, text);
        }
        double ratio = with_ratio ? value_in(table, &result->cells[1]) / value_in(table, &result->cells[0]) : NAN;
        if (isfinite(ratio))
            printf(" %*.2f", CELL_WIDTH - 1, ratio);
        putchar('\n');
    }
}

void report_tables(const struct run *run)
{
    printf("hip-bench %s: %s\n", LIBHIP_VERSION,
           probe_on_virtual_gpu() ? "host costs on the virtual GPU, which say nothing of a real GPU's speed"
                                  : "host costs on a real GPU");
    for (size_t i = 0; i < run->subjects.count; i++) {
        const struct subject *subject = &run->subjects.items[i];
        const struct measurement *found = identity(run, i);
        printf("%s\n  device   %s\n", subject->name, found->device[0] ? found->device : "none");
        if (found->runtime[0])
            printf("  runtime  %s\n", found->runtime);
        if (found->rocr[0])
            printf("  ROCr     %s\n", found->rocr);
    }
    print_table(run, TABLE_INSTRUCTIONS, "Instructions of the calling thread");
    print_table(run, TABLE_TIME, "CPU time of the calling thread (ns)");
    print_table(run, TABLE_EVENTS, "Packets/DMA/atomics/mallocs/system calls");
    print_table(run, TABLE_FIGURES, "Other costs");
}

static void write_cell(struct json *json, const char *subject, const struct row *row, const struct cell *cell)
{
    static const char *const outcomes[] = {"failed", "measured", "not supported", "absent"};
    static const char *const count_names[STEP_COUNTS] = {"instructions", "atomics", "mallocs", "system_calls",
                                                         "dma_copies"};
    json_open_object(json, subject);
    json_string(json, "outcome", outcomes[cell->first.outcome]);
    if (cell->first.problem[0])
        json_string(json, "problem", cell->first.problem);
    if (cell->first.outcome == OUTCOME_MEASURED) {
        json_number(json, "value", cell->median);
        json_number(json, "lowest", cell->lowest);
        json_number(json, "highest", cell->highest);
    }
    if (cell->first.outcome == OUTCOME_MEASURED && !row->unit) {
        json_number(json, "packets", cell->first.packets);
        for (int kind = 0; kind < STEP_COUNTS; kind++)
            json_number(json, count_names[kind], cell->first.counts[kind]);
    }
    json_close_object(json);
}

void report_json(const struct run *run)
{
    struct json json = {.file = stdout, .indented_depth = 4};
    json_open_object(&json, NULL);
    json_string(&json, "version", LIBHIP_VERSION);
    json_bool(&json, "virtual_gpu", probe_on_virtual_gpu());
    json_integer(&json, "rounds", run->rounds);

    json_open_object(&json, "subjects");
    for (size_t i = 0; i < run->subjects.count; i++) {
        const struct measurement *found = identity(run, i);
        json_open_object(&json, run->subjects.items[i].name);
        json_string(&json, "device", found->device[0] ? found->device : NULL);
        json_string(&json, "runtime", found->runtime[0] ? found->runtime : NULL);
        json_string(&json, "rocr", found->rocr[0] ? found->rocr : NULL);
        json_close_object(&json);
    }
    json_close_object(&json);

    json_open_object(&json, "rows");
    for (const struct result *result = run->results; result < run->results + run->result_count; result++) {
        json_open_object(&json, result->row->name);
        json_string(&json, "title", result->row->title);
        json_string(&json, "unit", result->row->unit ? result->row->unit : "CPU ns");
        json_open_object(&json, "results");
        for (size_t i = 0; i < run->subjects.count; i++)
            write_cell(&json, run->subjects.items[i].name, result->row, &result->cells[i]);
        json_close_object(&json);
        json_close_object(&json);
    }
    json_close_object(&json);
    json_close_object(&json);
}
