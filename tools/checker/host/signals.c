#include "checker/host/signals.h"

#include <errno.h>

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

static const sigset_t *without_ours(const sigset_t *set, sigset_t *copy)
{
    if (!set)
        return NULL;
    *copy = *set;
    sigdelset(copy, SIGSEGV);
    sigdelset(copy, SIGTRAP);
    sigdelset(copy, SIGSYS);
    return copy;
}

EXPORT int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    sigset_t copy;

    return NEXT(pthread_sigmask)(how, how == SIG_UNBLOCK ? newmask : without_ours(newmask, &copy), oldmask);
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    sigset_t copy;

    return NEXT(sigprocmask)(how, how == SIG_UNBLOCK ? set : without_ours(set, &copy), oset);
}

static bool is_intercepted(int number)
{
    return number > 0 && number <= SIGSYS && handlers[number];
}

EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    struct sigaction wanted = act ? *act : (struct sigaction){0};

    without_ours(&wanted.sa_mask, &wanted.sa_mask);
    if (!is_intercepted(sig))
        return library_sigaction(sig, act ? &wanted : NULL, oact);
    if (oact)
        *oact = program_actions[sig];
    if (!act)
        return 0;
    program_actions[sig] = wanted;
    return put_in_front(sig);
}

EXPORT sighandler_t signal(int sig, sighandler_t handler)
{
    struct sigaction old;

    if (!is_intercepted(sig))
        return NEXT(signal)(sig, handler);
    return sigaction(sig, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, &old) == 0
               ? old.sa_handler
               : SIG_ERR;
}

/* A look-up takes the loader's lock, which must not happen for the first time under the checker's or in a handler. */
__attribute__((constructor)) static void find_library_functions(void)
{
    sigaction(SIGSEGV, NULL, NULL);
    pthread_sigmask(SIG_BLOCK, NULL, NULL);
    sigprocmask(SIG_BLOCK, NULL, NULL);
}
