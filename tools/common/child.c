#include "common/child.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"

void *child_share(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        cli_fail("out of memory");
    return memory;
}

bool child_run(void (*work)(const void *argument), const void *argument, unsigned seconds, char *problem, size_t size)
{
    signal(SIGCHLD, SIG_DFL); /* if our parent ignores it, there would be no status to wait for */
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        signal(SIGALRM, SIG_DFL);
        alarm(seconds);
        work(argument);
        _exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        cli_fail("cannot run a process: %s", strerror(errno));

    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        snprintf(problem, size, "no result in %u s", seconds);
    else if (WIFSIGNALED(status))
        snprintf(problem, size, "killed: %s", strsignal(WTERMSIG(status)));
    else if (status)
        snprintf(problem, size, "ended early, with status %d", WEXITSTATUS(status));
    return status == 0;
}
