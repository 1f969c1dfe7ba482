#include "report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/json.h"
#include "common/probe.h"

enum {
    TITLE_WIDTH = 46,
    SUBJECT_WIDTH = 8,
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

/* One line for each subject of a row, with a column for each counter. */
static void print_bus(const struct run *run)
{
    bool started = false;

    for (const struct result *result = run->results; result < run->results + run->result_count; result++) {
        const char *title = result->row->title;
        for (size_t i = 0; i < run->subjects.count; i++) {
            const struct bus_counts *bus = &result->cells[i].first.bus;
            if (!bus->count)
                continue;
            if (!started) {
                printf("\n%-*s", TITLE_WIDTH + SUBJECT_WIDTH, "On the bus, for each call");
                for (size_t counter = 0; counter < bus->count; counter++)
                    printf(" %s", bus->names[counter]);
                putchar('\n');
                started = true;
            }
            printf("  %-*s%-*s", TITLE_WIDTH - 2, title, SUBJECT_WIDTH, run->subjects.items[i].name);
            for (size_t counter = 0; counter < bus->count; counter++)
                printf(" %*g", (int)strlen(bus->names[counter]), hundredths(bus->values[counter]));
            putchar('\n');
            title = "";
        }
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
        if (found->version)
            printf("  HIP      %d.%d.%d\n", found->version / 10000000, found->version / 100000 % 100,
                   found->version % 100000);
        if (found->rocr[0])
            printf("  ROCr     %s\n", found->rocr);
    }
    print_table(run, TABLE_INSTRUCTIONS, "Instructions of the calling thread");
    print_table(run, TABLE_TIME, "CPU time of the calling thread (ns)");
    print_table(run, TABLE_EVENTS, "Packets/DMA/atomics/mallocs/system calls");
    print_bus(run);
    print_table(run, TABLE_FIGURES, "Other costs");
}

static json_t *cell_json(const struct row *row, const struct cell *cell)
{
    static const char *const outcomes[] = {"failed", "measured", "not supported", "absent"};
    static const char *const count_names[STEP_COUNTS] = {"instructions", "atomics", "mallocs", "system_calls",
                                                         "dma_copies"};
    json_t *object = json_pack("{s:s}", "outcome", outcomes[cell->first.outcome]);
    if (cell->first.problem[0])
        json_object_set_new(object, "problem", json_text(cell->first.problem));
    if (cell->first.outcome == OUTCOME_MEASURED) {
        json_object_set_new(object, "value", json_figure(cell->median));
        json_object_set_new(object, "lowest", json_figure(cell->lowest));
        json_object_set_new(object, "highest", json_figure(cell->highest));
    }
    if (cell->first.outcome == OUTCOME_MEASURED && !row->unit) {
        json_object_set_new(object, "packets", json_figure(cell->first.packets));
        for (int kind = 0; kind < STEP_COUNTS; kind++)
            json_object_set_new(object, count_names[kind], json_figure(cell->first.counts[kind]));
    }
    if (cell->first.bus.count) {
        json_t *bus = json_object();
        for (size_t i = 0; i < cell->first.bus.count; i++)
            json_object_set_new(bus, cell->first.bus.names[i], json_figure(cell->first.bus.values[i]));
        json_object_set_new(object, "bus", bus);
    }
    return object;
}

static json_t *text_or_null(const char *text)
{
    return json_text(text[0] ? text : NULL);
}

/* The user may have named the subject, and Jansson refuses a key that is not UTF-8. */
static void set_for_subject(json_t *object, const struct subject *subject, json_t *value)
{
    json_t *name = json_text(subject->name);
    json_object_set_new(object, json_string_value(name), value);
    json_decref(name);
}

void report_json(const struct run *run)
{
    json_t *subjects = json_object();
    for (size_t i = 0; i < run->subjects.count; i++) {
        const struct measurement *found = identity(run, i);
        set_for_subject(subjects, &run->subjects.items[i],
                        json_pack("{s:o, s:i, s:o, s:o}", "device", text_or_null(found->device), "hip_version",
                                  found->version, "runtime", text_or_null(found->runtime), "rocr",
                                  text_or_null(found->rocr)));
    }

    json_t *rows = json_object();
    for (const struct result *result = run->results; result < run->results + run->result_count; result++) {
        const struct row *row = result->row;
        json_t *cells = json_object();
        for (size_t i = 0; i < run->subjects.count; i++)
            set_for_subject(cells, &run->subjects.items[i], cell_json(row, &result->cells[i]));
        json_object_set_new(rows, row->name,
                            json_pack("{s:s, s:s, s:o}", "title", row->title, "unit", row->unit ? row->unit : "CPU ns",
                                      "results", cells));
    }
    json_print(json_pack("{s:s, s:b, s:i, s:o, s:o}", "version", LIBHIP_VERSION, "virtual_gpu", probe_on_virtual_gpu(),
                         "rounds", (int)run->rounds, "subjects", subjects, "rows", rows),
               stdout);
}
