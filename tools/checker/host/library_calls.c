/*
 * The C library's functions that hand memory to the kernel, and those in which a thread naps. The checker takes their
 * place. All their parameters are integers or pointers, so one signature serves for all.
 */
#include <aio.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

#include "checker/hang/circle.h"
#include "checker/host/remote.h"
#include "checker/host/system_call.h"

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
REPLACE(mq_timedsend, use_buffer(call, b, c, FROM_BUFFER))
REPLACE(mq_receive, USES(d); use_buffer(call, b, c, TO_BUFFER))
REPLACE(mq_timedreceive, USES(d); use_buffer(call, b, c, TO_BUFFER))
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
REPLACE(mlock, use_buffer(call, a, b, EITHER_WAY))
REPLACE(mlock2, use_buffer(call, a, b, EITHER_WAY))
REPLACE(mincore, USES(c))

REPLACE(ioctl, use_for_control(call, b, c))
REPLACE(syscall, use_numbered(call, a, (const long[]){b, c, d, e, f, g}))

/* ---- Names, and small records ---- */

REPLACE(open, USES(a))
REPLACE(open64, USES(a))
REPLACE(creat, USES(a))
REPLACE(creat64, USES(a))
REPLACE(fopen, USES(a))
REPLACE(fopen64, USES(a))
REPLACE(access, USES(a))
REPLACE(mkdir, USES(a))
REPLACE(unlink, USES(a))
REPLACE(chdir, USES(a))
REPLACE(getcwd, USES(a))
REPLACE(__getcwd_chk, USES(a))
REPLACE(uname, USES(a))
REPLACE(sysinfo, USES(a))
REPLACE(pipe, USES(a))
REPLACE(pipe2, USES(a))
REPLACE(__poll_chk, USES(a))
REPLACE(openat, USES(b))
REPLACE(openat64, USES(b))
REPLACE(fstat, USES(b))
REPLACE(fstat64, USES(b))
REPLACE(fstatfs, USES(b))
REPLACE(fstatfs64, USES(b))
REPLACE(getdents64, USES(b))
REPLACE(eventfd_read, USES(b))
REPLACE(getrusage, USES(b))
REPLACE(getrlimit, USES(b))
REPLACE(getrlimit64, USES(b))
REPLACE(waitpid, USES(b))
REPLACE(epoll_wait, USES(b))
REPLACE(epoll_pwait, USES(b))
REPLACE(bind, USES(b))
REPLACE(connect, USES(b))
REPLACE(stat, USES(a, b))
REPLACE(stat64, USES(a, b))
REPLACE(lstat, USES(a, b))
REPLACE(lstat64, USES(a, b))
REPLACE(statfs, USES(a, b))
REPLACE(statfs64, USES(a, b))
REPLACE(readlink, USES(a, b))
REPLACE(__readlink_chk, USES(a, b))
REPLACE(rename, USES(a, b))
REPLACE(fstatat, USES(b, c))
REPLACE(fstatat64, USES(b, c))
REPLACE(readlinkat, USES(b, c))
REPLACE(accept, USES(b, c))
REPLACE(accept4, USES(b, c))
REPLACE(getsockname, USES(b, c))
REPLACE(getpeername, USES(b, c))
REPLACE(fcntl, USES(c))
REPLACE(fcntl64, USES(c))
REPLACE(statx, USES(b, e))
REPLACE(ppoll, USES(a))
REPLACE(pselect, USES(b, c, d))
REPLACE(wait4, USES(b, d))
REPLACE(splice, USES(b, d))
REPLACE(copy_file_range, USES(b, d))
REPLACE(sendfile, USES(c))
REPLACE(sendfile64, USES(c))
REPLACE(waitid, USES(c))
REPLACE(socketpair, USES(d))
REPLACE(epoll_ctl, USES(d))
REPLACE(setsockopt, USES(d))
REPLACE(getsockopt, USES(d, e))
REPLACE(getxattr, USES(b, c))
REPLACE(fgetxattr, USES(b, c))
REPLACE(setxattr, USES(b, c))
REPLACE(fsetxattr, USES(b, c))

/* ---- Naps ---- */

NAP(sleep, (void)0)
NAP(usleep, (void)0)
NAP(nanosleep, USES(a, b))
NAP(clock_nanosleep, USES(c, d))
NAP(poll, USES(a))
NAP(select, USES(b, c, d, e))
NAP(sched_yield, (void)0)
NAP(pthread_cond_timedwait, USES(a))
NAP(pthread_cond_clockwait, USES(a))

/* Before glibc 2.36, dlsym() finds the version for programs of 2002, whose condition has another layout. */
__attribute__((constructor(101))) static void find_current_versions(void)
{
    next_pthread_cond_timedwait = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
}
