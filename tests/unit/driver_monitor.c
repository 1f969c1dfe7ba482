/* The lines are as Linux's amdkfd writes them: the event, and the id and name of a thread. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "hsa_backend/driver_monitor.h"

#define OURS "1 4d2:python3\n"
#define THEIRS "1 4d3:python3\n"

static struct monitor_lines lines_of(const char *text)
{
    struct monitor_lines lines = {0};
    int ends[2];

    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
    assert_int_equal(monitor_read(ends[0], &lines), *text != '\0');
    close(ends[0]);
    close(ends[1]);
    return lines;
}

static bool covers(const char *other_gpu, const char *named_gpu)
{
    struct monitor_lines lines = lines_of(other_gpu);
    struct monitor_lines wanted = lines_of(named_gpu);
    return monitor_lines_cover(&lines, &wanted);
}

static void our_fault_is_found_among_those_of_others(void **state)
{
    (void)state;
    assert_true(covers(OURS, OURS OURS));
    assert_true(covers(OURS THEIRS, OURS));
    assert_true(covers(THEIRS OURS, OURS THEIRS));
}

static void another_process_costs_us_no_gpu(void **state)
{
    (void)state;
    assert_false(covers(THEIRS, OURS));
    assert_false(covers(THEIRS, OURS THEIRS));
    assert_false(covers(THEIRS, ""));
    assert_false(covers("", ""));
}

static void lines_that_were_dropped_may_have_been_ours(void **state)
{
    char others[512] = "";
    char all[sizeof(others) + sizeof(OURS)];

    (void)state;
    for (size_t i = 0, length = 0; i < MONITOR_MAX_LINES; i++)
        length += (size_t)snprintf(others + length, sizeof(others) - length, "1 %zx:a longer name\n", 0x1000 + i);
    snprintf(all, sizeof(all), "%s" OURS, others);
    assert_true(covers(others, others));
    assert_false(covers(others, all));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_fault_is_found_among_those_of_others),
        cmocka_unit_test(another_process_costs_us_no_gpu),
        cmocka_unit_test(lines_that_were_dropped_may_have_been_ours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
