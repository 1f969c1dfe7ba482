#include "checker/hang/interrupt.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* The interrupted thread may hold a lock that the picture needs, so it does not wait for ever. */
#define PATIENCE_MILLISECONDS 3000
#define POLL_MILLISECONDS 5
#define MILLION 1000000

static struct sigaction programs_action;
static sem_t arrived;
static _Atomic pid_t catching_process; /* A child of fork() has the handler, and no thread to answer it. */
static atomic_bool is_unanswered;
static atomic_bool ends_process;

static void end_by_interrupt(void)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    kill(getpid(), SIGINT);
}

static void on_interrupt(int number, siginfo_t *information, void *context)
{
    int saved_errno = errno;
    struct sigaction current;

    /* A handler that the program has installed since may call this one, as the one that it replaced. */
    sigaction(SIGINT, NULL, &current);
    ends_process = programs_action.sa_handler == SIG_DFL && current.sa_sigaction == on_interrupt;

    bool is_first = catching_process == getpid() && !atomic_exchange(&is_unanswered, true);
    if (is_first)
        sem_post(&arrived);
    for (int waited = 0; is_first && is_unanswered && waited < PATIENCE_MILLISECONDS; waited += POLL_MILLISECONDS)
        nanosleep(&(struct timespec){.tv_nsec = (long)POLL_MILLISECONDS * MILLION}, NULL);

    errno = saved_errno;
    if (ends_process && !(is_first && is_unanswered))
        end_by_interrupt();
    else if (programs_action.sa_handler != SIG_DFL && (programs_action.sa_flags & SA_SIGINFO))
        programs_action.sa_sigaction(number, information, context);
    else if (programs_action.sa_handler != SIG_DFL)
        programs_action.sa_handler(number);
}

void interrupt_catch(void)
{
    struct sigaction action;

    sem_init(&arrived, 0, 0);
    is_unanswered = false;
    catching_process = getpid();
    sigaction(SIGINT, NULL, &action);
    if (action.sa_handler == SIG_IGN || action.sa_sigaction == on_interrupt)
        return;
    programs_action = action;
    action.sa_sigaction = on_interrupt;
    action.sa_flags |= SA_SIGINFO | (programs_action.sa_handler == SIG_DFL ? SA_RESTART : 0);
    sigaction(SIGINT, &action, NULL);
}

bool interrupt_is_handled(void)
{
    static const int requests[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGCHLD};
    struct sigaction action;

    for (size_t i = 0; i < sizeof(requests) / sizeof(*requests); i++) {
        sigaction(requests[i], NULL, &action);
        action = action.sa_sigaction == on_interrupt ? programs_action : action;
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
    if (ends_process)
        end_by_interrupt();
    is_unanswered = false;
}
