#include "codeobj/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "codeobj/error.h"

#define PROBE_PAGE 4096 /* no host has smaller pages */
#define PROBE_BATCH 256

size_t co_input_page_rest(const struct co_input *input, uint64_t offset)
{
    return PROBE_PAGE - (((uintptr_t)input->data + offset) % PROBE_PAGE);
}

/*
 * Has the kernel copy one byte of each page into a pipe, which gives EFAULT where a load would give a signal.
 * mincore() would pass a guard page, and process_vm_readv() would refuse pinned memory. The call is made directly
 * because sanitizers take a probe through libc for an overflow.
 */
static bool pages_readable(const struct co_input *input, uint64_t offset, uint64_t end, const int pipe_ends[2])
{
    while (offset < end) {
        struct iovec pages[PROBE_BATCH];
        char drained[PROBE_BATCH];
        long count = 0;

        for (; count < PROBE_BATCH && offset < end; offset += co_input_page_rest(input, offset))
            pages[count++] = (struct iovec){(void *)(input->data + offset), 1};
        if (syscall(SYS_writev, pipe_ends[1], pages, count) != count)
            return false;
        if (read(pipe_ends[0], drained, sizeof(drained)) != count)
            return false;
    }
    return true;
}

static enum co_status probe(struct co_input *input, uint64_t offset, uint64_t end, const char *what,
                            struct co_error *error)
{
    int pipe_ends[2];

    if (pipe2(pipe_ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        co_error_set(error, "no file descriptor is left to check a code object with (errno %d)", errno);
        return CO_NO_MEMORY;
    }
    bool readable = pages_readable(input, max_u64(offset, input->readable), end, pipe_ends);
    close(pipe_ends[0]);
    close(pipe_ends[1]);

    if (!readable)
        return co_damaged(error, "%s is cut short: it runs into memory that cannot be read", what);
    if (offset <= input->readable)
        input->readable = end - 1 + co_input_page_rest(input, end - 1);
    return CO_OK;
}

enum co_status co_input_require(struct co_input *input, uint64_t offset, uint64_t size, const char *what,
                                struct co_error *error)
{
    if (!co_range_within(offset, size, CO_MAX_BUNDLE_SIZE))
        return co_damaged(error, "%s lies past the limit of %d GiB", what, (int)(CO_MAX_BUNDLE_SIZE / GIB));

    uint64_t end = offset + size;
    if (input->size == CO_SIZE_UNKNOWN)
        return size == 0 || end <= input->readable ? CO_OK : probe(input, offset, end, what, error);
    if (end > input->size)
        return co_damaged(error, "%s is cut short: it ends at byte %zu of %zu", what, (size_t)end, input->size);
    return CO_OK;
}
