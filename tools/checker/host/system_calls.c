/*
 * A system call does not fault on a protected page: it fails. So the checker takes the place of the C library's
 * functions that hand a buffer to the kernel. Each counts as the host's access, and keeps the pages unprotected while
 * it runs.
 *
 * All their parameters are integers or pointers, so one signature serves for all.
 */
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "checker/host/host_access.h"
#include "checker/host/thread.h"
#include "checker/host/watch.h"

typedef long library_function(long, long, long, long, long, long, long);

enum direction {
    FROM_BUFFER,
    TO_BUFFER,
    EITHER_WAY, /* only that the memory is used is known, so it is not judged */
};

/* The allocations that one call uses, each with a reference. */
struct system_call {
    const char *name;
    struct allocation **held;
    size_t count, capacity;
    uint64_t buffer; /* the last one, and what the call does to it */
    enum direction direction;
};

static void use_allocation(struct system_call *call, struct allocation *allocation, struct host_access access,
                           enum direction direction)
{
    call->held = with_room((void *)call->held, call->count, &call->capacity, sizeof(*call->held));
    call->held[call->count++] = allocation;
    allocation_hold(allocation);
    allocation->watch->system_calls++;
    thread_state.used_watched_page = true;
    if (direction != EITHER_WAY && thread_state.calls == 0)
        host_access_note(allocation, access);
    watch_open(allocation, access.offset, access.size);
}

static void use_buffer(struct system_call *call, uint64_t address, uint64_t size, enum direction direction)
{
    uint64_t end = address + smaller(size, UINT64_MAX - address);
    struct host_access access = {.writes = direction == TO_BUFFER, .function = call->name};

    call->buffer = address;
    call->direction = direction;
    if (checker_lock_is_held || !(address = watch_first_address(address, size)))
        return;
    host_site_capture(&access.site);
    checker_lock();
    for (struct allocation *allocation; address && (allocation = allocation_find(address)) && allocation->watch;) {
        uint64_t limit = allocation->host_base + allocation->extent;
        access.offset = address - allocation->host_base;
        access.size = (direction == EITHER_WAY ? limit : smaller(end, limit)) - address;
        use_allocation(call, allocation, access, direction);
        address = limit < end ? watch_first_address(limit, end - limit) : 0;
    }
    checker_unlock();
}

static void use_vector(struct system_call *call, long vector, long count, enum direction direction)
{
    const struct iovec *parts = (const struct iovec *)vector;

    count = watch_any() && parts && count <= UIO_MAXIOV ? count : 0;
    use_buffer(call, vector, count * sizeof(*parts), EITHER_WAY);
    for (long i = 0; i < count; i++)
        use_buffer(call, (uintptr_t)parts[i].iov_base, parts[i].iov_len, direction);
}

static void use_message(struct system_call *call, long address, enum direction direction)
{
    const struct msghdr *message = (const struct msghdr *)address;

    if (watch_any() && message)
        use_vector(call, (long)message->msg_iov, (long)message->msg_iovlen, direction);
}

static void use_any(struct system_call *call, long a, long b, long c, long d, long e, long f)
{
    const long arguments[] = {a, b, c, d, e, f};

    for (size_t i = 0; i < sizeof(arguments) / sizeof(*arguments); i++)
        use_buffer(call, arguments[i], 1, EITHER_WAY);
}

static void use_numbered(struct system_call *call, long number, long a, long b, long c, long d, long e, long f)
{
    if (number == SYS_read || number == SYS_pread64 || number == SYS_write || number == SYS_pwrite64)
        use_buffer(call, b, c, number == SYS_read || number == SYS_pread64 ? TO_BUFFER : FROM_BUFFER);
    else if (number == SYS_readv || number == SYS_preadv || number == SYS_writev || number == SYS_pwritev)
        use_vector(call, b, (int)c, EITHER_WAY);
    else
        use_any(call, a, b, c, d, e, f);
}

/* The host's mapping of device memory is always protected. */
static void explain_bad_address(const struct system_call *call)
{
    struct report report = {.kind = REPORT_HOST_ACCESS, .at = {.call = call->name}};

    checker_lock();
    const struct allocation *allocation = allocation_find(call->buffer);
    if (allocation && allocation->hidden_from_host) {
        host_site_capture(&report.at.site);
        allocation_memory_at(allocation, call->buffer, 1, &report.memory);
        report_file(&report, "%s by a system call", call->direction == TO_BUFFER ? "write" : "read");
    }
    checker_unlock();
}

/* errno was 0 as the library's function began. */
static void end_call(struct system_call *call, int errno_before)
{
    int error = errno ? errno : errno_before;

    if (errno == EFAULT && call->direction != EITHER_WAY && !checker_lock_is_held)
        explain_bad_address(call);
    if (call->held) {
        checker_lock();
        for (size_t i = 0; i < call->count; i++) {
            call->held[i]->watch->system_calls--;
            allocation_release(call->held[i]);
        }
        checker_unlock();
        free((void *)call->held);
    }
    errno = error;
}

/* The constructor finds the library's function early, since the first call may come under a lock or in a handler. */
#define REPLACE(function, use)                                                                                         \
    static void *next_##function;                                                                                      \
    __attribute__((constructor)) static void find_##function(void)                                                     \
    {                                                                                                                  \
        next_definition(&next_##function, #function);                                                                  \
    }                                                                                                                  \
    EXPORT library_function checked_##function __asm__(#function);                                                     \
    long checked_##function(long a, long b, long c, long d, long e, long f, long g)                                    \
    {                                                                                                                  \
        struct system_call *call = &(struct system_call){.name = #function};                                           \
        int errno_before = errno;                                                                                      \
        library_function *real = (library_function *)next_definition(&next_##function, #function);                     \
        use;                                                                                                           \
        errno = 0;                                                                                                     \
        long result = real(a, b, c, d, e, f, g);                                                                       \
        end_call(call, errno_before);                                                                                  \
        return result;                                                                                                 \
    }

REPLACE(read, use_buffer(call, b, c, TO_BUFFER))
REPLACE(__read_chk, use_buffer(call, b, c, TO_BUFFER))
REPLACE(pread, use_buffer(call, b, c, TO_BUFFER))
REPLACE(pread64, use_buffer(call, b, c, TO_BUFFER))
REPLACE(__pread_chk, use_buffer(call, b, c, TO_BUFFER))
REPLACE(__pread64_chk, use_buffer(call, b, c, TO_BUFFER))
REPLACE(recv, use_buffer(call, b, c, TO_BUFFER))
REPLACE(__recv_chk, use_buffer(call, b, c, TO_BUFFER))
REPLACE(recvfrom, use_buffer(call, b, c, TO_BUFFER))
REPLACE(__recvfrom_chk, use_buffer(call, b, c, TO_BUFFER))
REPLACE(getrandom, use_buffer(call, a, b, TO_BUFFER))
REPLACE(getentropy, use_buffer(call, a, b, TO_BUFFER))
REPLACE(write, use_buffer(call, b, c, FROM_BUFFER))
REPLACE(pwrite, use_buffer(call, b, c, FROM_BUFFER))
REPLACE(pwrite64, use_buffer(call, b, c, FROM_BUFFER))
REPLACE(send, use_buffer(call, b, c, FROM_BUFFER))
REPLACE(sendto, use_buffer(call, b, c, FROM_BUFFER))

REPLACE(fread, use_buffer(call, a, (uint64_t)b *c, TO_BUFFER))
REPLACE(fread_unlocked, use_buffer(call, a, (uint64_t)b *c, TO_BUFFER))
REPLACE(__fread_chk, use_buffer(call, a, (uint64_t)c *d, TO_BUFFER))
REPLACE(__fread_unlocked_chk, use_buffer(call, a, (uint64_t)c *d, TO_BUFFER))
REPLACE(fwrite, use_buffer(call, a, (uint64_t)b *c, FROM_BUFFER))
REPLACE(fwrite_unlocked, use_buffer(call, a, (uint64_t)b *c, FROM_BUFFER))
REPLACE(fputs, use_buffer(call, a, 1, EITHER_WAY))
REPLACE(puts, use_buffer(call, a, 1, EITHER_WAY))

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
REPLACE(process_vm_readv, use_vector(call, b, c, EITHER_WAY); use_vector(call, d, e, EITHER_WAY))
REPLACE(process_vm_writev, use_vector(call, b, c, EITHER_WAY); use_vector(call, d, e, EITHER_WAY))
REPLACE(recvmsg, use_message(call, b, TO_BUFFER))
REPLACE(sendmsg, use_message(call, b, FROM_BUFFER))

REPLACE(syscall, use_numbered(call, a, b, c, d, e, f, g))
