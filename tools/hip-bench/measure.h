/* The measuring loops, which run in a worker once its module has started. */
#pragma once

#include "bench.h"
#include "worker.h"

/* These two give the number of calls that they made. */
uint64_t measure_bus(const struct bench_work *work, const struct row *row, struct bus_counts *each_call);
uint64_t measure_calls(const struct bench_work *work, const struct row *row, const char *subject, struct method method,
                       struct measurement *measurement);

/* Sorts `values`. */
double measure_median(double *values, size_t count);

double measure_peak_kib(void);
