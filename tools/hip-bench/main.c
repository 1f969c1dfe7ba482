#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bug_report.h"
#include "common/cli.h"
#include "common/probe.h"
#include "measure.h"
#include "report.h"

enum {
    EXIT_MISUSE = 2,
    MAX_ROUNDS = 99,
};

static const char help[] =
    "Usage: hip-bench [OPTION]... [ROW]...\n"
    "Measures what HIP's calls cost the host, for libhip, AMD's runtime and raw HSA side by side.\n"
    "With no AMD GPU, run it through hip-run. A ROW may be a pattern, such as 'launch*'.\n"
    "\n"
    "  --list              print the names of the rows\n"
    "  --json              print JSON instead of tables\n"
    "  --report            print a bug report: versions, hip-info's self-test, and times\n"
    "  --stock FILE        AMD's libamdhip64; its ROCr serves all three (default: search for it)\n"
    "  --libhip-only       leave out AMD's runtime and raw HSA\n"
    "  --rounds N          time each row N times and take the median (default 3)\n"
    "  --count-all         single-step the large graphs too, which takes minutes\n"
    "  --no-counts         measure time only, without single-stepping\n"
    "  --bus               also count doorbells, BAR accesses, interrupts, cache flushes and barriers\n"
    "  --functions         print on stderr which functions the instructions belong to\n"
    "  --module NAME=FILE  compare these modules instead; repeat it for each\n"
    "  -h, --help          print this text\n"
    "  --version           print the version\n"
    "\n"
    "The exit status is 1 if a row or the self-test failed, and 2 if hip-bench could not run.\n";

static const struct option flags[] = {
    {"list", no_argument, NULL, 'l'},         {"json", no_argument, NULL, 'j'},
    {"stock", required_argument, NULL, 's'},  {"libhip-only", no_argument, NULL, 'o'},
    {"rounds", required_argument, NULL, 'r'}, {"no-counts", no_argument, NULL, 'n'},
    {"count-all", no_argument, NULL, 'A'},    {"functions", no_argument, NULL, 'f'},
    {"module", required_argument, NULL, 'm'}, {"bus", no_argument, NULL, 'b'},
    {"report", no_argument, NULL, 'R'},       CLI_COMMON_FLAGS,
};

struct request {
    struct method method;
    const char *stock;
    bool libhip_only;
    bool json;
    bool bus;
    bool report;
    unsigned rounds; /* 0 unless the user chose */
};

static noreturn void list_rows(void)
{
    for (size_t i = 0; i < catalog_size; i++)
        printf("%-24s %s\n", catalog[i].name, catalog[i].title);
    exit(cli_finish(EXIT_SUCCESS));
}

static void read_flag(int flag, struct request *request, struct run *run)
{
    switch (flag) {
    case 'l':
        list_rows();
    case 'j':
        request->json = true;
        break;
    case 's':
        request->stock = optarg;
        break;
    case 'o':
        request->libhip_only = true;
        break;
    case 'r':
        run->rounds = request->rounds = (unsigned)cli_number("--rounds", optarg, 1, MAX_ROUNDS);
        break;
    case 'A':
        request->method.count_all = true;
        break;
    case 'n':
        request->method.count = false;
        break;
    case 'f':
        request->method.functions = true;
        break;
    case 'b':
        request->bus = true;
        break;
    case 'R':
        request->report = true;
        break;
    case 'm':
        subjects_add_module(&run->subjects, optarg);
        break;
    }
}

/* Each row is taken once, however many patterns it matches. */
static void select_rows(const char *pattern, struct run *run)
{
    bool matched = false;
    for (const struct row *row = catalog; row < catalog + catalog_size; row++) {
        if (fnmatch(pattern, row->name, FNM_CASEFOLD) != 0)
            continue;
        matched = true;
        size_t place = 0;
        while (place < run->result_count && run->results[place].row != row)
            place++;
        if (place == run->result_count)
            run->results[run->result_count++].row = row;
    }
    if (!matched)
        cli_fail("there is no row \"%s\"; see hip-bench --list", pattern);
}

static struct request read_arguments(int argc, char **argv, struct run *run)
{
    struct request request = {.method.count = true};
    while (optind < argc) {
        int flag = cli_next_flag(argc, argv, flags, help);
        if (flag != -1)
            read_flag(flag, &request, run);
        else if (optind < argc)
            select_rows(argv[optind++], run);
    }
    if (!run->result_count)
        select_rows("*", run);
    if (request.report && (request.json || request.method.functions || request.method.count_all))
        cli_fail("--report gives times as text, so it cannot go with --json, --functions or --count-all");
    request.method.count &= !request.report;
    if (request.bus && !probe_on_virtual_gpu())
        cli_fail("only the virtual GPU counts the bus: run \"hip-run --gpu virtual hip-bench --bus\"");
    if (request.method.functions && !request.method.count)
        cli_fail("--functions needs the counts, so it cannot go with --no-counts");
    if (run->subjects.count && (request.stock || request.libhip_only))
        cli_fail("--module cannot go with --stock or --libhip-only");
    return request;
}

/* The subjects take turns, so that a change in the machine's load falls on all of them. */
static void measure_row(const struct run *run, struct method method, struct result *result)
{
    double values[MAX_SUBJECTS][MAX_ROUNDS];
    for (unsigned round = 0; round < run->rounds; round++) {
        for (size_t i = 0; i < run->subjects.count; i++) {
            struct cell *cell = &result->cells[i];
            if (round && cell->first.outcome != OUTCOME_MEASURED)
                continue;
            struct measurement measurement;
            worker_measure(&run->subjects.items[i], result->row, round ? (struct method){0} : method, &measurement);
            if (!round || measurement.outcome != OUTCOME_MEASURED)
                cell->first = measurement;
            values[i][round] = measurement.value;
        }
    }
    for (size_t i = 0; i < run->subjects.count; i++) {
        struct cell *cell = &result->cells[i];
        if (cell->first.outcome != OUTCOME_MEASURED)
            continue;
        cell->median = measure_median(values[i], run->rounds);
        cell->lowest = values[i][0];
        cell->highest = values[i][run->rounds - 1];
    }
}

/* Watching the bus slows every access to it, so this takes a process of its own. */
static void count_bus(const struct run *run, struct result *result)
{
    for (size_t i = 0; i < run->subjects.count && !result->row->unit; i++) {
        struct measurement *first = &result->cells[i].first;
        struct measurement watched;
        if (first->outcome != OUTCOME_MEASURED)
            continue;
        worker_measure(&run->subjects.items[i], result->row, (struct method){.bus = true}, &watched);
        if (watched.outcome == OUTCOME_MEASURED)
            first->bus = watched.bus;
        else
            *first = watched;
    }
}

static bool note_failures(const struct run *run, const struct result *result)
{
    bool failed = false;
    for (size_t i = 0; i < run->subjects.count; i++) {
        const struct measurement *first = &result->cells[i].first;
        if (first->outcome == OUTCOME_FAILED) {
            cli_note("%s on %s failed: %s", result->row->name, run->subjects.items[i].name, first->problem);
            failed = true;
        }
    }
    return failed;
}

/* If no subject can run a kernel, this says so once and exits, so that each row does not repeat it. */
static void check_start(const struct run *run)
{
    struct measurement measurement = {0};
    for (size_t i = run->subjects.count; i-- > 0;) {
        worker_measure(&run->subjects.items[i], &(struct row){.name = ROW_START_CPU}, (struct method){0}, &measurement);
        if (measurement.outcome == OUTCOME_MEASURED)
            return;
    }
    cli_fail("%s cannot run a kernel: %s", run->subjects.items[0].name, measurement.problem);
}

int main(int argc, char **argv)
{
    cli_init("hip-bench", EXIT_MISUSE);
    static struct run run = {.rounds = 3};
    run.results = calloc(catalog_size, sizeof(*run.results));
    if (!run.results)
        cli_fail("out of memory");
    struct request request = read_arguments(argc, argv, &run);
    if (!run.subjects.count)
        subjects_add_usual(&run.subjects, request.stock, request.libhip_only);
    bool failed = request.report && !bug_report_begin(&run.subjects, request.rounds);
    check_start(&run);

    for (size_t i = 0; i < run.result_count; i++) {
        if (isatty(STDERR_FILENO))
            cli_note("row %zu of %zu: %s", i + 1, run.result_count, run.results[i].row->title);
        measure_row(&run, request.method, &run.results[i]);
        if (request.bus)
            count_bus(&run, &run.results[i]);
        failed |= note_failures(&run, &run.results[i]);
    }
    if (request.report)
        bug_report_end(&run);
    else if (request.json)
        report_json(&run);
    else
        report_tables(&run);
    return cli_finish(failed ? EXIT_FAILURE : EXIT_SUCCESS);
}
