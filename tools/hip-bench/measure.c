#include "measure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "functions.h"
#include "packets.h"

enum {
    WARM_UP_CALLS = 3,
    MIN_SAMPLES = 3,
    MAX_BATCHES = 25,
    /* A batch queues so few packets that no ring fills up, since a wait for room would measure the GPU. */
    MAX_PACKETS_IN_FLIGHT = 512,
    MAX_CALLS_IN_BATCH = 100000,
    MIN_BUS_CALLS = 4,
    MAX_COUNTED_WAITS = 24,
    MAX_COUNTED_INSTRUCTIONS = 80000,
};

static const double batch_seconds = 0.001;
static const double timing_seconds = 0.5;

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double bench_thread_seconds(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

double bench_process_seconds(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static double read_status(const char *key)
{
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        bench_fail("cannot read /proc/self/status");
    double value = NAN;
    for (char line[256]; fgets(line, sizeof(line), status);)
        if (strncmp(line, key, strlen(key)) == 0)
            value = strtod(line + strlen(key), NULL);
    fclose(status);
    return value;
}

double bench_resident_kib(void)
{
    return read_status("VmRSS:");
}

double measure_peak_kib(void)
{
    return read_status("VmHWM:");
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double measure_median(double *values, size_t count)
{
    qsort(values, count, sizeof(values[0]), by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static void drain(const struct bench_work *work)
{
    if (work->drain)
        work->drain();
}

/* The CPU seconds of one call. */
static double time_batch(const struct bench_work *work, uint64_t size, uint64_t *calls)
{
    double start = bench_thread_seconds();
    for (uint64_t i = 0; i < size; i++)
        work->call();
    double seconds = bench_thread_seconds() - start;
    drain(work);
    *calls += size;
    return seconds / (double)size;
}

static uint64_t most_calls_in_flight(const struct row *row)
{
    return row->packets ? (MAX_PACKETS_IN_FLIGHT + row->packets - 1) / row->packets : MAX_PACKETS_IN_FLIGHT;
}

static double time_calls(const struct bench_work *work, const struct row *row, uint64_t *calls)
{
    uint64_t limit = work->drain ? most_calls_in_flight(row) : MAX_CALLS_IN_BATCH;
    uint64_t size = 1;

    /* A batch grows while it is short, and while a cost that only its first call pays still weighs on the mean. */
    for (double before = INFINITY; size * 2 <= limit; size *= 2) {
        double each = time_batch(work, size, calls);
        if (each * (double)size >= batch_seconds && each > 0.75 * before)
            break;
        before = each;
    }

    double samples[MAX_BATCHES];
    size_t count = 0;
    double deadline = read_clock(CLOCK_MONOTONIC) + timing_seconds;
    while (count < MIN_SAMPLES || (count < MAX_BATCHES && read_clock(CLOCK_MONOTONIC) < deadline))
        samples[count++] = time_batch(work, size, calls);
    return measure_median(samples, count) * 1e9;
}

/*
 * The counts are the mean of many calls, which includes costs that come only now and then. For a call that waits they
 * are those of the cheapest call, since any other may have spun while the GPU was late.
 */
static uint64_t count_calls(const struct bench_work *work, const struct row *row, struct measurement *measurement)
{
    uint64_t sums[STEP_COUNTS] = {0};
    uint64_t least[STEP_COUNTS] = {[STEP_INSTRUCTIONS] = UINT64_MAX};
    uint64_t limit = row->settle_ms ? MAX_COUNTED_WAITS : most_calls_in_flight(row);
    uint64_t calls = 0;
    uint64_t packets_before;
    uint64_t packets_after;

    packets_written(&packets_before);
    for (; calls < limit && sums[STEP_INSTRUCTIONS] < MAX_COUNTED_INSTRUCTIONS; calls++) {
        uint64_t counts[STEP_COUNTS];
        stepper_count(work->call, counts);
        for (int kind = 0; kind < STEP_COUNTS; kind++)
            sums[kind] += counts[kind];
        if (counts[STEP_INSTRUCTIONS] < least[STEP_INSTRUCTIONS])
            memcpy(least, counts, sizeof(least));
    }
    if (packets_written(&packets_after))
        measurement->packets = (double)(packets_after - packets_before) / (double)calls;
    drain(work);

    for (int kind = 0; kind < STEP_COUNTS; kind++)
        measurement->counts[kind] = row->settle_ms ? (double)least[kind] : (double)sums[kind] / (double)calls;
    return calls;
}

/* The wait at the end of the batch counts too, since a runtime may leave a fence or a doorbell until then. */
uint64_t measure_bus(const struct bench_work *work, const struct row *row, struct bus_counts *each_call)
{
    uint64_t size = row->time_only ? 0 : row->settle_ms ? MAX_COUNTED_WAITS : most_calls_in_flight(row);
    uint64_t calls = 0;

    size = size < MIN_BUS_CALLS ? MIN_BUS_CALLS : size;
    time_batch(work, WARM_UP_CALLS, &calls);
    struct bus_counts before = bus_read();
    time_batch(work, size, &calls);
    *each_call = bus_read();
    for (size_t i = 0; i < each_call->count; i++)
        each_call->values[i] = (each_call->values[i] - before.values[i]) / (double)size;
    return calls;
}

uint64_t measure_calls(const struct bench_work *work, const struct row *row, const char *subject, struct method method,
                       struct measurement *measurement)
{
    uint64_t calls = 0;
    time_batch(work, WARM_UP_CALLS, &calls);
    measurement->value = time_calls(work, row, &calls);

    if (method.count && (method.count_all || !row->time_only) &&
        stepper_start(row->settle_ms, method.functions ? functions_visit : NULL)) {
        uint64_t counted = count_calls(work, row, measurement);
        if (method.functions)
            functions_print(row->name, subject, counted);
        calls += counted;
    }
    return calls;
}
