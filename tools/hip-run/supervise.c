#include "hip-run/supervise.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"

static sigset_t awaited(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

pid_t supervise_fork(void)
{
    sigset_t set = awaited();
    sigset_t mask;
    struct sigaction on_child;
    pid_t parent = getpid();

    /* With SIGCHLD ignored there would be no status to wait for. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    sigprocmask(SIG_BLOCK, &set, &mask);
    pid_t child = fork();
    if (child < 0)
        cli_fail("cannot start the command: %s", strerror(errno));
    if (child > 0)
        return child;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    sigaction(SIGCHLD, &on_child, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return 0;
}

/*
 * Whether the child got the signal as well, or sent it. A terminal sends Ctrl-C and Ctrl-\ to its whole foreground
 * group, but a hang-up perhaps to hip-run alone.
 */
static bool child_has_it_too(const siginfo_t *signal, pid_t child)
{
    return signal->si_code == SI_KERNEL ? signal->si_signo == SIGINT || signal->si_signo == SIGQUIT
                                        : signal->si_pid == child;
}

int supervise_wait(pid_t child)
{
    sigset_t set = awaited();
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(&set, &signal) > 0 && signal.si_signo != SIGCHLD && !child_has_it_too(&signal, child))
            kill(child, signal.si_signo);
    }
    return status;
}

void supervise_exit(int status)
{
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));

    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, WTERMSIG(status));
    /* hip-run must not dump core, since its file would overwrite the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(WTERMSIG(status));
    exit(128 + WTERMSIG(status));
}
