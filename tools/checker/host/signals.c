#include "checker/host/signals.h"

#include <errno.h>
#include <limits.h>
#include <search.h>
#include <string.h>

#include "checker/base.h"
#include "checker/host/thread.h"

/* By the signal's number, of which SIGSYS has the highest. */
static _Atomic(signal_handler *) handlers[SIGSYS + 1];
static struct sigaction program_actions[SIGSYS + 1];

static int library_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return NEXT(sigaction)(number, action, old);
}

static void pass_to_program(int number, siginfo_t *information, void *context)
{
    struct sigaction action = program_actions[number];
    bool was_sent = information->si_code <= 0;

    if (action.sa_flags & SA_RESETHAND)
        program_actions[number] = (struct sigaction){.sa_handler = SIG_DFL};
    if (action.sa_handler == SIG_IGN && was_sent)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        /* A fault comes again when the handler returns. */
        library_sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        if (was_sent || number != SIGSEGV)
            raise(number);
        return;
    }

    if (number != SIGINT)
        pthread_sigmask(SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, information, context);
    else
        action.sa_handler(number);
}

static void on_signal(int number, siginfo_t *information, void *context)
{
    int saved_errno = errno;

    thread_state.signals++;
    bool is_ours = handlers[number](information, context);
    thread_state.signals--;
    errno = saved_errno;
    if (!is_ours)
        pass_to_program(number, information, context);
}

/*
 * The checker's handler runs on the stack that the program's asks for. That of SIGINT also takes its other flags, and
 * stands aside while the signal is ignored, so that children inherit that.
 */
static int put_in_front(int number)
{
    struct sigaction action = {
        .sa_sigaction = on_signal,
        .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | (program_actions[number].sa_flags & SA_ONSTACK),
    };

    /* A handler of the program's that used a protected page would wait for a lock that its own thread holds. */
    if (number != SIGINT) {
        sigfillset(&action.sa_mask);
        signals_without_ours(&action.sa_mask, &action.sa_mask);
    }
    if (number == SIGINT && program_actions[number].sa_handler == SIG_IGN)
        action = program_actions[number];
    else if (number == SIGINT && program_actions[number].sa_handler != SIG_DFL)
        action.sa_flags = SA_SIGINFO | (program_actions[number].sa_flags & (SA_ONSTACK | SA_RESTART | SA_NODEFER));
    return library_sigaction(number, &action, NULL);
}

bool signals_take(int number, signal_handler *handler)
{
    if (handlers[number])
        return true;
    library_sigaction(number, NULL, &program_actions[number]);
    handlers[number] = handler;
    return put_in_front(number) == 0;
}

void signals_unblock(void)
{
    sigset_t ours;

    sigemptyset(&ours);
    sigaddset(&ours, SIGSEGV);
    sigaddset(&ours, SIGTRAP);
    sigaddset(&ours, SIGSYS);
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
}

/* ---- The C library's functions ---- */

const sigset_t *signals_without_ours(const sigset_t *set, sigset_t *copy)
{
    if (!set)
        return NULL;
    *copy = *set;
    sigdelset(copy, SIGSEGV);
    sigdelset(copy, SIGTRAP);
    sigdelset(copy, SIGSYS);
    return copy;
}

/* Linux would refuse a set that lies in a protected page, so it gets copies. */
static int change_mask(int (*change)(int, const sigset_t *, sigset_t *), int how, const sigset_t *set, sigset_t *old)
{
    sigset_t wanted = set ? *set : (sigset_t){0};
    sigset_t before = {0};

    if (how != SIG_UNBLOCK)
        signals_without_ours(&wanted, &wanted);
    int result = change(how, set ? &wanted : NULL, &before);
    if (result == 0 && old)
        memcpy(old, &before, NSIG / CHAR_BIT);
    return result;
}

EXPORT int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    return change_mask(NEXT(pthread_sigmask), how, newmask, oldmask);
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    return change_mask(NEXT(sigprocmask), how, set, oset);
}

/* A timer's thread may start after the timer is deleted, so each pair of function and value is kept for good. */
struct notice {
    void (*function)(union sigval value);
    union sigval value;
};

static int compare_notices(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(struct notice));
}

static void give_notice(union sigval kept)
{
    const struct notice *notice = kept.sival_ptr;

    signals_unblock();
    notice->function(notice->value);
}

const struct sigevent *signals_adapt_notice(const struct sigevent *notice, struct sigevent *copy)
{
    static void *notices;
    if (!notice)
        return NULL;
    *copy = *notice;
    if (copy->sigev_notify != SIGEV_THREAD)
        return copy;

    struct notice *made = new_zeroed(1, sizeof(*made));
    *made = (struct notice){copy->sigev_notify_function, copy->sigev_value};
    checker_lock();
    struct notice **kept = (struct notice **)tsearch(made, &notices, compare_notices);
    copy->sigev_value.sival_ptr = kept ? *kept : made;
    checker_unlock();
    if (copy->sigev_value.sival_ptr != made)
        free(made);
    copy->sigev_notify_function = give_notice;
    return copy;
}

static bool is_intercepted(int number)
{
    return number > 0 && number <= SIGSYS && handlers[number];
}

EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    struct sigaction wanted = act ? *act : (struct sigaction){0};

    signals_without_ours(&wanted.sa_mask, &wanted.sa_mask);
    if (!is_intercepted(sig))
        return library_sigaction(sig, act ? &wanted : NULL, oact);
    if (oact)
        *oact = program_actions[sig];
    if (!act)
        return 0;
    program_actions[sig] = wanted;
    return put_in_front(sig);
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction old;

    return sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, &old) == 0 ? old.sa_handler
                                                                                                       : SIG_ERR;
}

/* A program that is compiled as strict ISO C gets __sysv_signal() for signal(). */
#define SETS_HANDLER(function, flags)                                                                                  \
    EXPORT sighandler_t checked_##function(int number, sighandler_t handler) __asm__(#function);                       \
    sighandler_t checked_##function(int number, sighandler_t handler)                                                  \
    {                                                                                                                  \
        static void *next;                                                                                             \
        if (is_intercepted(number) && handler != SIG_HOLD)                                                             \
            return set_handler(number, handler, flags);                                                                \
        return ((__typeof__(signal) *)next_definition(&next, #function))(number, handler);                             \
    }

SETS_HANDLER(signal, SA_RESTART)
SETS_HANDLER(bsd_signal, SA_RESTART)
SETS_HANDLER(ssignal, SA_RESTART)
SETS_HANDLER(sysv_signal, SA_RESETHAND | SA_NODEFER)
SETS_HANDLER(__sysv_signal, SA_RESETHAND | SA_NODEFER)
SETS_HANDLER(sigset, 0)

/* A look-up takes the loader's lock, which must not happen for the first time under the checker's or in a handler. */
__attribute__((constructor)) static void find_library_functions(void)
{
    sigaction(SIGSEGV, NULL, NULL);
    pthread_sigmask(SIG_BLOCK, NULL, NULL);
    sigprocmask(SIG_BLOCK, NULL, NULL);
}
