#include "checker/host/remote.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "checker/host/system_call.h"

#define THREAD_NAME "hip-check-pages"
/* Nothing else sends this one. It goes to the thread that answers, so no call of the program is interrupted. */
#define REQUEST SIGSTKFLT
#define PAUSE_MICROSECONDS 1000
/* An address that is bad in truth fails after this many. */
#define MOST_TRIES 500

static void *answer(void *unused)
{
    sigset_t requests;
    siginfo_t request;

    sigemptyset(&requests);
    sigaddset(&requests, REQUEST);
    for (;;) {
        if (sigwaitinfo(&requests, &request) == REQUEST)
            use_for_good((uintptr_t)request.si_value.sival_ptr, 1);
    }
    return unused;
}

void remote_prepare(void)
{
    static pid_t prepared;
    sigset_t all, before;
    pthread_t thread;

    if (prepared == getpid())
        return;
    prepared = getpid();
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, answer, NULL) == 0) {
        pthread_setname_np(thread, THREAD_NAME);
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool answers(DIR *threads, const char *thread)
{
    char path[sizeof(((struct dirent *)0)->d_name) + sizeof("/comm")];
    char name[sizeof(THREAD_NAME "\n")] = "";

    snprintf(path, sizeof(path), "%s/comm", thread);
    int file = openat(dirfd(threads), path, O_RDONLY | O_CLOEXEC);
    bool is_it = file >= 0 && read(file, name, sizeof(name) - 1) > 0 && strcmp(name, THREAD_NAME "\n") == 0;
    if (file >= 0)
        close(file);
    return is_it;
}

/* False for a process that protects nothing. */
static bool send_request(pid_t process, void *address)
{
    siginfo_t request = {.si_signo = REQUEST, .si_code = SI_QUEUE};
    char path[64];
    bool is_sent = false;

    request.si_value.sival_ptr = address;
    snprintf(path, sizeof(path), "/proc/%d/task", process);
    DIR *threads = opendir(path);
    for (const struct dirent *entry; threads && !is_sent && (entry = readdir(threads));)
        is_sent = entry->d_name[0] != '.' && answers(threads, entry->d_name) &&
                  syscall(SYS_rt_tgsigqueueinfo, process, strtol(entry->d_name, NULL, 10), REQUEST, &request) == 0;
    if (threads)
        closedir(threads);
    return is_sent;
}

bool remote_ask_to_open(pid_t process, const struct iovec *remote, size_t count, size_t done, unsigned *tries)
{
    int saved_errno = errno;

    for (; count > 0 && done >= remote->iov_len; count--, remote++)
        done -= remote->iov_len;
    bool is_asked = count > 0 && ++*tries <= MOST_TRIES && send_request(process, (char *)remote->iov_base + done);
    if (is_asked)
        usleep(PAUSE_MICROSECONDS);
    errno = saved_errno;
    return is_asked;
}
