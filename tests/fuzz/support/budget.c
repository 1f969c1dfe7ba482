/*
 * Limits a fuzzer by CPU time. libFuzzer's own limits go by the clock, so on a busy machine they would cut a run short
 * and take a slow turn for a hang. The linker puts this between libFuzzer and each target.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "../fuzz.h"

#define SECONDS_FOR_AN_INPUT 20

int __real_LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int __wrap_LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static volatile sig_atomic_t seconds_left; /* with no limit, it never comes back to 0 */
static volatile sig_atomic_t seconds_on_input;

static void count_second(int signal_number)
{
    static const char hang[] = "One input has used up its limit of CPU time\n";

    (void)signal_number;
    if (++seconds_on_input > SECONDS_FOR_AN_INPUT) {
        (void)!write(STDERR_FILENO, hang, sizeof(hang) - 1);
        abort();
    }
    /* On SIGUSR1 libFuzzer finishes the input at hand, prints its figures and exits. */
    if (--seconds_left == 0)
        raise(SIGUSR1);
}

static void start_counting(void)
{
    const char *seconds = getenv("FUZZ_CPU_SECONDS");

    seconds_left = seconds ? (int)strtol(seconds, NULL, 10) : 0;
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_second, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_interval.tv_sec = 1, .it_value.tv_sec = 1}, NULL);
}

int __wrap_LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int started;

    if (!started)
        start_counting();
    started = 1;
    seconds_on_input = 0;
    return __real_LLVMFuzzerTestOneInput(data, size);
}
