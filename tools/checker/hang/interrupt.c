#include "checker/hang/interrupt.h"

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "checker/host/signals.h"

/* The interrupted thread may hold a lock that the picture needs, so it does not wait for ever. */
#define PATIENCE_MILLISECONDS 3000
#define POLL_MILLISECONDS 5
#define MILLION 1000000

static sem_t arrived;
static _Atomic pid_t catching_process; /* A child of fork() has the handler, and no thread to answer it. */
static atomic_bool is_unanswered;
static atomic_bool ends_process;

static bool on_interrupt(const siginfo_t *information, ucontext_t *context)
{
    struct sigaction programs_action;

    (void)information;
    (void)context;
    sigaction(SIGINT, NULL, &programs_action);
    if (catching_process != getpid() || atomic_exchange(&is_unanswered, true))
        return false;

    ends_process = programs_action.sa_handler == SIG_DFL;
    sem_post(&arrived);
    for (int waited = 0; is_unanswered && waited < PATIENCE_MILLISECONDS; waited += POLL_MILLISECONDS)
        nanosleep(&(struct timespec){.tv_nsec = (long)POLL_MILLISECONDS * MILLION}, NULL);
    return ends_process && is_unanswered;
}

void interrupt_catch(void)
{
    sem_init(&arrived, 0, 0);
    is_unanswered = false;
    catching_process = getpid();
    signals_take(SIGINT, on_interrupt);
}

bool interrupt_is_handled(void)
{
    static const int requests[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGCHLD};
    struct sigaction action;

    for (size_t i = 0; i < sizeof(requests) / sizeof(*requests); i++) {
        sigaction(requests[i], NULL, &action);
        if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}

bool interrupt_wait(uint64_t milliseconds)
{
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    uint64_t nanoseconds = deadline.tv_nsec + (milliseconds * MILLION);
    deadline.tv_sec += (time_t)(nanoseconds / MILLION / 1000);
    deadline.tv_nsec = (long)(nanoseconds % (UINT64_C(1000) * MILLION));
    return sem_clockwait(&arrived, CLOCK_MONOTONIC, &deadline) == 0;
}

void interrupt_pass_on(void)
{
    /* With this still set, the handler passes the signal straight on. */
    if (ends_process)
        kill(getpid(), SIGINT);
    else
        is_unanswered = false;
}
