#include "hip-run/counters.h"

#include <stdlib.h>
#include <string.h>

#include "checker/report/printable.h"
#include "common/cli.h"
#include "util/macros.h"

enum {
    PRINTED_KERNELS = 20,
    PRINTED_LINES = 10,
};

/* `unit` brings the counts to one scale, which only orders the rows: about one for each instruction of a wave. */
static const struct {
    const char *title;
    const char *count;
    double unit;
} columns[] = {
    {"Extra cache lines", "extra_cache_lines", 1},   {"Bank conflicts", "bank_conflicts", 1},
    {"Divergent branches", "divergent_branches", 1}, {"Idle lanes", "idle_lanes", 64},
    {"Scratch bytes", "scratch_bytes", 256},
};

static json_int_t count_of(const json_t *row, const char *name)
{
    return member_number(json_object_get(row, "counts"), name);
}

/* `row` is a kernel or a line. */
static double waste_of(const json_t *row)
{
    double waste = 0;

    for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
        waste += (double)count_of(row, columns[i].count) / columns[i].unit;
    return waste;
}

static int compare_rows(const void *first, const void *second)
{
    static const char *const names[] = {"kernel", "file", "offset"};
    const json_t *a = *(json_t *const *)first;
    const json_t *b = *(json_t *const *)second;

    if (waste_of(a) != waste_of(b))
        return waste_of(a) > waste_of(b) ? -1 : 1;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        int order = strcmp(member_text(a, names[i]), member_text(b, names[i]));
        if (order)
            return order;
    }
    return (member_number(a, "line") > member_number(b, "line")) -
           (member_number(a, "line") < member_number(b, "line"));
}

/* The members of an object as an array, the most wasteful first. */
static json_t *sorted_rows(json_t *object)
{
    json_t **rows = cli_need(calloc(json_object_size(object) + 1, sizeof(*rows)));
    json_t *array = json_array();
    size_t count = 0;
    const char *key;
    json_t *row;

    json_object_foreach(object, key, row)
        rows[count++] = row;
    qsort(rows, count, sizeof(*rows), compare_rows);
    for (size_t i = 0; i < count; i++)
        json_array_append(array, rows[i]);
    free(rows);
    return array;
}

static void print_text(FILE *out, const char *text)
{
    char *copy = cli_format("%.300s%s", text, strlen(text) > 300 ? "..." : "");

    make_printable(copy);
    fputs(copy, out);
    free(copy);
}

static void print_counts(FILE *out, const json_t *row)
{
    fputs("  ", out);
    for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
        fprintf(out, "  %*lld", (int)strlen(columns[i].title), count_of(row, columns[i].count));
    fputs("  ", out);
}

static void print_line(FILE *out, const json_t *line)
{
    print_counts(out, line);
    if (json_object_get(line, "file")) {
        print_text(out, member_text(line, "file"));
        if (member_number(line, "line"))
            fprintf(out, ":%lld", member_number(line, "line"));
        else
            fputs(", code that several lines share", out);
    } else {
        fputs("code offset ", out);
        print_text(out, member_text(line, "offset"));
    }
    fputc('\n', out);
}

static void print_table(FILE *out, const json_t *kernel)
{
    json_t *lines = json_object_get(kernel, "lines");
    size_t wasteful = 0;

    while (wasteful < json_array_size(lines) && waste_of(json_array_get(lines, wasteful)) > 0)
        wasteful++;
    fputs("  ", out);
    for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
        fprintf(out, "  %s", columns[i].title);
    fputc('\n', out);
    for (size_t i = 0; i < wasteful && i < PRINTED_LINES; i++)
        print_line(out, json_array_get(lines, i));
    print_counts(out, kernel);
    if (wasteful > PRINTED_LINES)
        fprintf(out, "in all, with %zu more lines that --json lists\n", wasteful - PRINTED_LINES);
    else if (!json_object_get(json_array_get(lines, 0), "file"))
        fputs("in all (build with -g for source lines)\n", out);
    else
        fputs("in all\n", out);
}

static void print_resources(FILE *out, const json_t *kernel)
{
    const json_t *resources = json_object_get(kernel, "resources");
    const json_t *occupancy = json_object_get(kernel, "occupancy");
    json_int_t vector_spills = member_number(resources, "spilled_vector_registers");
    json_int_t scalar_spills = member_number(resources, "spilled_scalar_registers");

    fprintf(out, "    uses %lld vector and %lld scalar registers, and %lld bytes of shared memory\n",
            member_number(resources, "vector_registers"), member_number(resources, "scalar_registers"),
            member_number(resources, "shared_bytes"));
    if (vector_spills || scalar_spills)
        fprintf(out, "    spills %lld vector and %lld scalar registers\n", vector_spills, scalar_spills);
    if (member_number(resources, "scratch_bytes"))
        fprintf(out, "    each thread has %lld bytes of scratch, for spills and its stack\n",
                member_number(resources, "scratch_bytes"));
    fprintf(out, "    occupancy: %lld of %lld waves%s", member_number(occupancy, "waves"),
            member_number(occupancy, "most_waves"), *member_text(occupancy, "limited_by") ? ", limited by " : "");
    print_text(out, member_text(occupancy, "limited_by"));
    fputc('\n', out);
}

static void print_kernel(FILE *out, const json_t *kernel)
{
    const json_t *block = json_object_get(kernel, "block");
    json_int_t launches = member_number(kernel, "launches");

    fputc('\n', out);
    print_text(out, member_text(kernel, "kernel"));
    fprintf(out, "\n    %lld launch%s on ", launches, launches == 1 ? "" : "es");
    print_text(out, member_text(kernel, "target"));
    fprintf(out, ", in blocks of %lldx%lldx%lld threads\n", json_integer_value(json_array_get(block, 0)),
            json_integer_value(json_array_get(block, 1)), json_integer_value(json_array_get(block, 2)));
    print_resources(out, kernel);
    fprintf(out, "    wave instructions: %lld, lane slots: %lld, cache lines: %lld\n", count_of(kernel, "instructions"),
            count_of(kernel, "lane_slots"), count_of(kernel, "cache_lines"));
    if (waste_of(kernel) > 0)
        print_table(out, kernel);
    else
        fputs("    no uncoalesced access, bank conflict, divergence or use of scratch\n", out);
}

/* The text goes out in one piece, since stderr has no buffer. */
static void print_kernels(const json_t *kernels)
{
    size_t count = json_array_size(kernels);
    char *text = NULL;
    size_t size = 0;
    FILE *out = cli_need(open_memstream(&text, &size));

    for (size_t i = 0; i < count && i < PRINTED_KERNELS; i++)
        print_kernel(out, json_array_get(kernels, i));
    if (count > PRINTED_KERNELS)
        fprintf(out, "\nand %zu more kernels, which --json lists\n", count - PRINTED_KERNELS);
    fclose(out);

    cli_note(count ? "what the kernels would waste on hardware. These are counts, not times"
                   : "nothing was counted, as no kernel of the command ran");
    fputs(text, stderr);
    free(text);
}

void counters_finish(struct results *results, json_t *document)
{
    json_t *kernels = sorted_rows(results->kernels);
    size_t index;
    json_t *kernel;

    json_array_foreach(kernels, index, kernel)
        json_object_set_new(kernel, "lines", sorted_rows(json_object_get(kernel, "lines")));
    print_kernels(kernels);
    json_object_set_new(document, "kernels", kernels);
}
