/*
 * The C library's functions that hand memory to the kernel, and those in which a thread naps. The checker takes their
 * place. All their parameters are integers or pointers, so one signature serves for all.
 */
#include <aio.h>
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "checker/hang/circle.h"
#include "checker/host/remote.h"
#include "checker/host/signals.h"
#include "checker/host/system_call.h"

/* Older headers lack these. */
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif
#ifndef PR_SET_VMA
#define PR_SET_VMA 0x53564d41
#endif

typedef long library_function(long, long, long, long, long, long, long);

/* An older C library lacks some of these, and a program that looks one up must not crash. */
static long missing(long a, long b, long c, long d, long e, long f, long g)
{
    (void)a, (void)b, (void)c, (void)d, (void)e, (void)f, (void)g;
    errno = ENOSYS;
    return -1;
}

static long run(struct system_call *call, void **cache, const long arguments[7], int errno_before)
{
    library_function *found = (library_function *)next_definition(cache, call->name);

    errno = 0;
    long result = (found ? found : missing)(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                                            arguments[5], arguments[6]);
    int error = errno;
    system_call_ends(call, error);
    errno = error ? error : errno_before;
    return result;
}

/* The constructor finds the library's function early, since the first call may come under a lock or in a handler. */
#define DEFINE(function, before, after)                                                                                \
    static void *next_##function;                                                                                      \
    __attribute__((constructor)) static void find_##function(void)                                                     \
    {                                                                                                                  \
        next_definition(&next_##function, #function);                                                                  \
    }                                                                                                                  \
    EXPORT library_function checked_##function __asm__(#function);                                                     \
    long checked_##function(long a, long b, long c, long d, long e, long f, long g)                                    \
    {                                                                                                                  \
        struct system_call *call =                                                                                     \
            &(struct system_call){.name = #function, .caller = (uintptr_t)__builtin_return_address(0)};                \
        int errno_before = errno;                                                                                      \
        before;                                                                                                        \
        long result = run(call, &next_##function, (const long[]){a, b, c, d, e, f, g}, errno_before);                  \
        after;                                                                                                         \
        return result;                                                                                                 \
    }
#define REPLACE(function, use) DEFINE(function, use, (void)0)
#define NAP(function, use) DEFINE(function, use, circle_after_nap(call->caller))

/* Unused registers may hold old pointers, so each function names the arguments that are its own. */
#define USES(...) use_pointers(call, (const long[]){__VA_ARGS__}, sizeof((const long[]){__VA_ARGS__}) / sizeof(long))
#define MASK(argument) ((argument) = (long)signals_without_ours((const sigset_t *)(argument), &(sigset_t){0}))

static void use_pointers(struct system_call *call, const long *pointers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        use_pointer(call, pointers[i]);
}

/* The C library's own threads do the work later. */
static void use_requests(long list, int count)
{
    const struct aiocb *const *requests = (const struct aiocb *const *)list;

    for (int i = 0; i < count; i++)
        if (requests[i])
            use_for_good((uintptr_t)requests[i]->aio_buf, requests[i]->aio_nbytes);
}

static void use_signal_stack(const stack_t *stack)
{
    if (stack && !(stack->ss_flags & SS_DISABLE))
        use_for_good((uintptr_t)stack->ss_sp, stack->ss_size);
}

static bool is_filter(int level, int option)
{
    return level == SOL_SOCKET && (option == SO_ATTACH_FILTER || option == SO_ATTACH_REUSEPORT_CBPF);
}

static bool tells_parent(int clone_flags)
{
    return clone_flags & (CLONE_PARENT_SETTID | CLONE_PIDFD);
}

static bool populates(int advice)
{
    return advice == MADV_POPULATE_READ || advice == MADV_POPULATE_WRITE;
}

static size_t bytes_in(long vector, long count)
{
    size_t bytes = 0;

    for (long i = 0; i < count; i++)
        bytes += ((const struct iovec *)vector)[i].iov_len;
    return bytes;
}

/* Such a copy stops short only at a page that it cannot use. To make it again does no harm. */
static long finish_copy(library_function *copy, long result, const long arguments[6], int errno_before)
{
    for (unsigned tries = 0; (result < 0 ? errno == EFAULT : (size_t)result < bytes_in(arguments[1], arguments[2])) &&
                             remote_ask_to_open((pid_t)arguments[0], (const struct iovec *)arguments[3], arguments[4],
                                                result < 0 ? 0 : result, &tries);) {
        errno = errno_before;
        result = copy(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5], 0);
    }
    return result;
}

#define BETWEEN_PROCESSES(function)                                                                                    \
    DEFINE(function, use_vector(call, b, c, EITHER_WAY);                                                               \
           USES(d), result = finish_copy((library_function *)next_##function, result,                                  \
                                         (const long[]){a, b, c, d, e, f}, errno_before))

/* ---- Data ---- */

REPLACE(read, use_buffer(call, b, c, TO_BUFFER))
REPLACE(__read_chk, use_buffer(call, b, c, TO_BUFFER))
REPLACE(pread, use_buffer(call, b, c, TO_BUFFER))
REPLACE(pread64, use_buffer(call, b, c, TO_BUFFER))
REPLACE(__pread_chk, use_buffer(call, b, c, TO_BUFFER))
REPLACE(__pread64_chk, use_buffer(call, b, c, TO_BUFFER))
REPLACE(recv, use_buffer(call, b, c, TO_BUFFER))
REPLACE(__recv_chk, use_buffer(call, b, c, TO_BUFFER))
REPLACE(recvfrom, USES(e, f); use_buffer(call, b, c, TO_BUFFER))
REPLACE(__recvfrom_chk, USES(f, g); use_buffer(call, b, c, TO_BUFFER))
REPLACE(getrandom, use_buffer(call, a, b, TO_BUFFER))
REPLACE(getentropy, use_buffer(call, a, b, TO_BUFFER))
#if __GLIBC_PREREQ(2, 36)
REPLACE(arc4random_buf, use_buffer(call, a, b, TO_BUFFER))
#endif
REPLACE(write, use_buffer(call, b, c, FROM_BUFFER))
REPLACE(pwrite, use_buffer(call, b, c, FROM_BUFFER))
REPLACE(pwrite64, use_buffer(call, b, c, FROM_BUFFER))
REPLACE(send, use_buffer(call, b, c, FROM_BUFFER))
REPLACE(sendto, USES(e); use_buffer(call, b, c, FROM_BUFFER))

REPLACE(fread, use_buffer(call, a, (uint64_t)b *c, TO_BUFFER))
REPLACE(fread_unlocked, use_buffer(call, a, (uint64_t)b *c, TO_BUFFER))
REPLACE(__fread_chk, use_buffer(call, a, (uint64_t)c *d, TO_BUFFER))
REPLACE(__fread_unlocked_chk, use_buffer(call, a, (uint64_t)c *d, TO_BUFFER))
REPLACE(fwrite, use_buffer(call, a, (uint64_t)b *c, FROM_BUFFER))
REPLACE(fwrite_unlocked, use_buffer(call, a, (uint64_t)b *c, FROM_BUFFER))

REPLACE(readv, use_vector(call, b, (int)c, TO_BUFFER))
REPLACE(preadv, use_vector(call, b, (int)c, TO_BUFFER))
REPLACE(preadv64, use_vector(call, b, (int)c, TO_BUFFER))
REPLACE(preadv2, use_vector(call, b, (int)c, TO_BUFFER))
REPLACE(preadv64v2, use_vector(call, b, (int)c, TO_BUFFER))
REPLACE(writev, use_vector(call, b, (int)c, FROM_BUFFER))
REPLACE(pwritev, use_vector(call, b, (int)c, FROM_BUFFER))
REPLACE(pwritev64, use_vector(call, b, (int)c, FROM_BUFFER))
REPLACE(pwritev2, use_vector(call, b, (int)c, FROM_BUFFER))
REPLACE(pwritev64v2, use_vector(call, b, (int)c, FROM_BUFFER))
BETWEEN_PROCESSES(process_vm_readv)
BETWEEN_PROCESSES(process_vm_writev)
REPLACE(recvmsg, use_message(call, b, TO_BUFFER))
REPLACE(sendmsg, use_message(call, b, FROM_BUFFER))
REPLACE(sendmmsg, use_everything(call))
REPLACE(recvmmsg, use_everything(call))
REPLACE(vmsplice, use_vector(call, b, c, EITHER_WAY))

REPLACE(mq_send, use_buffer(call, b, c, FROM_BUFFER))
REPLACE(mq_timedsend, USES(e); use_buffer(call, b, c, FROM_BUFFER))
REPLACE(mq_receive, USES(d); use_buffer(call, b, c, TO_BUFFER))
REPLACE(mq_timedreceive, USES(d, e); use_buffer(call, b, c, TO_BUFFER))
REPLACE(msgsnd, use_buffer(call, b, sizeof(long) + c, EITHER_WAY))
REPLACE(msgrcv, use_buffer(call, b, sizeof(long) + c, EITHER_WAY))
REPLACE(aio_read, use_requests((long)&a, 1))
REPLACE(aio_read64, use_requests((long)&a, 1))
REPLACE(aio_write, use_requests((long)&a, 1))
REPLACE(aio_write64, use_requests((long)&a, 1))
REPLACE(lio_listio, use_requests(b, (int)c))
REPLACE(lio_listio64, use_requests(b, (int)c))
REPLACE(setbuf, use_for_good(b, BUFSIZ))
REPLACE(setbuffer, use_for_good(b, c))
REPLACE(setvbuf, use_for_good(b, d))
REPLACE(clone, USES(tells_parent((int)c) ? e : 0))
REPLACE(sigaltstack, USES(a, b); use_signal_stack((const stack_t *)a))
REPLACE(pthread_attr_setstack, use_for_good(b, c))
REPLACE(madvise, use_buffer(call, a, populates((int)c) ? b : 0, EITHER_WAY))
REPLACE(mlock, use_buffer(call, a, b, EITHER_WAY))
REPLACE(mlock2, use_buffer(call, a, b, EITHER_WAY))
REPLACE(mincore, USES(c))

REPLACE(ioctl, use_for_control(call, b, c))
REPLACE(syscall, use_numbered(call, a, (const long[]){b, c, d, e, f, g}))

/* ---- Names, and small records ---- */

#include "checker/host/library_calls.def"

/* These have arguments that are pointers only for some requests, and a filter's record points on to its code. */
REPLACE(prctl, (int)a == PR_SET_SECCOMP ? use_everything(call) : USES(b, (int)a == PR_SET_VMA ? e : 0))
REPLACE(setsockopt, is_filter((int)b, (int)c) ? use_everything(call) : USES(d))
REPLACE(ptrace, use_everything(call))

/* ---- Programs ---- */

REPLACE(execv, USES(a); use_strings(call, b); use_strings(call, (long)environ))
REPLACE(execvp, USES(a); use_strings(call, b); use_strings(call, (long)environ))
REPLACE(execve, USES(a); use_strings(call, b); use_strings(call, c))
REPLACE(execvpe, USES(a); use_strings(call, b); use_strings(call, c))
REPLACE(fexecve, use_strings(call, b); use_strings(call, c))
REPLACE(execveat, USES(b); use_strings(call, c); use_strings(call, d))
#define SPAWN(function) REPLACE(function, USES(b, d); use_strings(call, e); use_strings(call, f))
SPAWN(posix_spawn)
SPAWN(posix_spawnp)
#if __GLIBC_PREREQ(2, 39)
SPAWN(pidfd_spawn)
SPAWN(pidfd_spawnp)
#endif

/* execl() and its kin take any number of arguments, which cannot be passed on but as a vector. */
static int execute_list(library_function *execute, const char *path, const char *first, va_list rest,
                        bool has_environment)
{
    size_t count = 1;
    va_list counted;

    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);

    const char **words = alloca(count * sizeof(*words));
    for (size_t i = 0; i < count; i++)
        words[i] = i == 0 ? first : va_arg(rest, const char *);
    return (int)execute((long)path, (long)words, (long)(has_environment ? va_arg(rest, char **) : environ), 0, 0, 0, 0);
}

#define EXECUTE_LIST(function, execute, has_environment)                                                               \
    EXPORT int checked_##function(const char *path, const char *first, ...) __asm__(#function);                        \
    int checked_##function(const char *path, const char *first, ...)                                                   \
    {                                                                                                                  \
        va_list rest;                                                                                                  \
        va_start(rest, first);                                                                                         \
        int result = execute_list(checked_##execute, path, first, rest, has_environment);                              \
        va_end(rest);                                                                                                  \
        return result;                                                                                                 \
    }

EXECUTE_LIST(execl, execve, false)
EXECUTE_LIST(execle, execve, true)
EXECUTE_LIST(execlp, execvpe, false)

/* ---- Calls that block signals while they wait ---- */

REPLACE(sigsuspend, MASK(a))
REPLACE(ppoll, USES(a); MASK(d))
REPLACE(__ppoll_chk, USES(a); MASK(d))
REPLACE(pselect, USES(b, c, d); MASK(f))
REPLACE(epoll_pwait, USES(b); MASK(e))
REPLACE(epoll_pwait2, USES(b, d); MASK(e))
REPLACE(timer_create, b = (long)signals_adapt_notice((const struct sigevent *)b, &(struct sigevent){0}))

/* ---- Naps ---- */

NAP(sleep, (void)0)
NAP(usleep, (void)0)
NAP(nanosleep, USES(a, b))
NAP(clock_nanosleep, USES(c, d))
NAP(poll, USES(a))
NAP(select, USES(b, c, d, e))
NAP(sched_yield, (void)0)
NAP(pthread_cond_timedwait, USES(a, c))
NAP(pthread_cond_clockwait, USES(a, d))

/* Before glibc 2.36, dlsym() finds the oldest version of a function, whose types or behaviour differ. */
__attribute__((constructor(101))) static void find_current_versions(void)
{
    next_pthread_cond_timedwait = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
    next_timer_create = dlvsym(RTLD_NEXT, "timer_create", "GLIBC_2.3.3");
    next_timer_gettime = dlvsym(RTLD_NEXT, "timer_gettime", "GLIBC_2.3.3");
    next_timer_settime = dlvsym(RTLD_NEXT, "timer_settime", "GLIBC_2.3.3");
    next_posix_spawn = dlvsym(RTLD_NEXT, "posix_spawn", "GLIBC_2.15");
    next_posix_spawnp = dlvsym(RTLD_NEXT, "posix_spawnp", "GLIBC_2.15");
}
