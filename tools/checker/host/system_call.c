#include "checker/host/system_call.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "checker/host/host_access.h"
#include "checker/host/own_code.h"
#include "checker/host/thread.h"
#include "checker/host/watch.h"

/* The kernel's threads work through a ring at any time, with no system call to show for it. */
#define RING_LIMIT                                                                                                     \
    "the host's use of pinned, managed and registered memory is not checked in a process with an io_uring"

static void use_allocation(struct system_call *call, struct allocation *allocation, struct host_access access,
                           enum direction direction)
{
    call->held = with_room((void *)call->held, call->count, &call->capacity, sizeof(*call->held));
    call->held[call->count++] = allocation;
    allocation_hold(allocation);
    allocation->watch->system_calls++;
    /* The virtual GPU makes its large copies with system calls. */
    if (is_own_code(call->caller) && thread_state.calls == 0) {
        if (direction != FROM_BUFFER || watch_stops_reads(allocation, access.offset, access.size))
            watch_suspend(allocation);
        return;
    }
    thread_state.used_watched_page = true;
    if (direction != EITHER_WAY && thread_state.calls == 0)
        host_access_note(allocation, access);
    watch_open(allocation, access.offset, access.size);
}

void use_buffer(struct system_call *call, uint64_t address, uint64_t size, enum direction direction)
{
    uint64_t end = address + smaller(size, UINT64_MAX - address);
    struct host_access access = {.writes = direction == TO_BUFFER, .function = call->name};

    call->buffer = address;
    call->direction = direction;
    if (checker_lock_is_held || !(address = watch_first_address(address, size)))
        return;
    /* Inside a call, a signal handler that faults takes no backtrace, which would need the lock that this one holds. */
    thread_state.calls++;
    host_site_capture(&access.site);
    thread_state.calls--;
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

void use_vector(struct system_call *call, long vector, long count, enum direction direction)
{
    const struct iovec *parts = (const struct iovec *)vector;

    count = watch_any() && parts && count <= UIO_MAXIOV ? count : 0;
    use_buffer(call, vector, count * sizeof(*parts), EITHER_WAY);
    for (long i = 0; i < count; i++)
        use_buffer(call, (uintptr_t)parts[i].iov_base, parts[i].iov_len, direction);
}

void use_message(struct system_call *call, long address, enum direction direction)
{
    const struct msghdr *message = (const struct msghdr *)address;

    if (!watch_any() || !message)
        return;
    use_buffer(call, address, sizeof(*message), EITHER_WAY);
    use_buffer(call, (uintptr_t)message->msg_name, message->msg_namelen, EITHER_WAY);
    use_buffer(call, (uintptr_t)message->msg_control, message->msg_controllen, EITHER_WAY);
    use_vector(call, (long)message->msg_iov, (long)message->msg_iovlen, direction);
}

void use_pointer(struct system_call *call, uint64_t address)
{
    use_buffer(call, address, 1, EITHER_WAY);
}

void use_strings(struct system_call *call, long list)
{
    use_pointer(call, list);
    for (const char *const *string = (const char *const *)list; watch_any() && string && *string; string++)
        use_pointer(call, (uintptr_t)*string);
}

/* The calls of the runtime and the virtual GPU use none of the program's memory. */
void use_everything(struct system_call *call)
{
    if (!watch_any() || checker_lock_is_held || thread_state.calls > 0 || is_own_code(call->caller))
        return;
    checker_lock();
    watch_hold_all_open();
    checker_unlock();
    call->holds_everything = true;
}

/* The allocations keep their count of running calls, so none of their pages is protected again. */
void use_for_good(uint64_t address, uint64_t size)
{
    struct system_call endless = {0};

    use_buffer(&endless, address, size, EITHER_WAY);
    if (!endless.held)
        return;
    checker_lock();
    for (size_t i = 0; i < endless.count; i++)
        allocation_release(endless.held[i]);
    checker_unlock();
    free((void *)endless.held);
}

/* The requests for terminals and pipes lead no further into the program's memory. */
void use_for_control(struct system_call *call, unsigned long request, uint64_t argument)
{
    if (_IOC_TYPE(request) == 'T')
        use_pointer(call, argument);
    else
        use_everything(call);
}

/* A caller may leave out the arguments that its operation does not have. */
static void use_for_futex(struct system_call *call, const long arguments[6])
{
    int operation = (int)arguments[1] & FUTEX_CMD_MASK;

    use_pointer(call, arguments[0]);
    if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET)
        return;
    use_pointer(call, arguments[3]);
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        use_pointer(call, arguments[4]);
}

static void give_up_for_ring(void)
{
    bool took_lock = checker_lock_unless_held();

    watch_give_up(RING_LIMIT);
    if (took_lock)
        checker_unlock();
}

void use_numbered(struct system_call *call, long number, const long arguments[6])
{
    switch (number) {
    case SYS_read:
    case SYS_pread64:
        use_buffer(call, arguments[1], arguments[2], TO_BUFFER);
        break;
    case SYS_write:
    case SYS_pwrite64:
        use_buffer(call, arguments[1], arguments[2], FROM_BUFFER);
        break;
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_vmsplice:
        use_vector(call, arguments[1], (int)arguments[2], EITHER_WAY);
        break;
    case SYS_recvmsg:
    case SYS_sendmsg:
        use_message(call, arguments[1], EITHER_WAY);
        break;
    case SYS_ioctl:
        use_for_control(call, arguments[1], arguments[2]);
        break;
    case SYS_io_submit: /* which copies or pins its buffers before it returns */
    case SYS_recvmmsg:
    case SYS_sendmmsg:
    case SYS_process_vm_readv:
    case SYS_process_vm_writev:
    case SYS_move_pages:
    case SYS_bpf:
    case SYS_execve:
    case SYS_execveat:
        use_everything(call);
        break;
    case SYS_io_uring_setup:
    case SYS_io_uring_enter:
    case SYS_io_uring_register:
        give_up_for_ring();
        break;
    case SYS_futex:
        use_for_futex(call, arguments);
        break;
    case SYS_gettid:
    case SYS_mmap:
    case SYS_munmap:
        break;
    default:
        for (size_t i = 0; i < 6 && !is_own_code(call->caller); i++)
            use_pointer(call, arguments[i]);
    }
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

void system_call_ends(struct system_call *call, int error)
{
    if (error == EFAULT && call->direction != EITHER_WAY && call->buffer && !checker_lock_is_held)
        explain_bad_address(call);
    if (!call->held && !call->holds_everything)
        return;

    checker_lock();
    for (size_t i = 0; i < call->count; i++) {
        watch_end_system_call(call->held[i]);
        allocation_release(call->held[i]);
    }
    if (call->holds_everything)
        watch_release_all();
    checker_unlock();
    free((void *)call->held);
}

/* The virtual GPU's own functions for files may take its lock, so this asks the kernel itself. */
void system_calls_find_rings(void)
{
    static const char ring[] = "anon_inode:[io_uring]";
    long folder = syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[4096];
    char target[sizeof(ring)];

    for (long size; folder >= 0 && (size = syscall(SYS_getdents64, folder, entries, sizeof(entries))) > 0;) {
        for (const char *at = entries; at < entries + size; at += ((const struct dirent64 *)at)->d_reclen)
            if (syscall(SYS_readlinkat, folder, at + offsetof(struct dirent64, d_name), target, sizeof(target)) ==
                    sizeof(ring) - 1 &&
                memcmp(target, ring, sizeof(ring) - 1) == 0)
                give_up_for_ring();
    }
    if (folder >= 0)
        syscall(SYS_close, folder);
}
