#include "util/timeline_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/log.h"

#define GROWTH MIB

static struct timeline_header *header;
static uint64_t capacity;
static int descriptor;
static const char *file_path;
static struct stat identity;

/* Both are 0 until a record has given the name. */
static _Atomic int32_t process_id;
static _Thread_local int32_t thread_id;

static void forget_ids(void)
{
    process_id = 0;
    thread_id = 0;
}

static int open_file(void)
{
    return open(file_path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* Maps the file. Gives what is wrong with it, or NULL. */
static const char *map(void)
{
    struct timeline_header found;
    if (pread(descriptor, &found, sizeof(found), 0) != sizeof(found) || fstat(descriptor, &identity) != 0 ||
        memcmp(found.magic, TIMELINE_MAGIC, sizeof(TIMELINE_MAGIC)) != 0 ||
        found.capacity != (uint64_t)identity.st_size)
        return "this version of hip-run --trace did not make it";

    capacity = found.capacity;
    header = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, 0);
    if (header == MAP_FAILED)
        return strerror(errno);
    madvise(header, capacity, MADV_DONTDUMP);
    return NULL;
}

bool timeline_file_open(const char *path)
{
    file_path = path;
    descriptor = open_file();
    const char *problem = descriptor < 0 ? strerror(errno) : map();
    if (problem) {
        log_always("this process is not traced: " TIMELINE_VARIABLE "=\"%s\": %s", path, problem);
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    pthread_atfork(NULL, NULL, forget_ids);
    return true;
}

static bool is_the_file(int candidate)
{
    struct stat status;
    return fstat(candidate, &status) == 0 && status.st_dev == identity.st_dev && status.st_ino == identity.st_ino;
}

/* Gives 0 or an errno. A program that closes all descriptors may have given the number of ours to a file of its own. */
static int allocate(uint64_t start, uint64_t end)
{
    bool kept = is_the_file(descriptor);
    int file = kept ? descriptor : open_file();
    int error = !is_the_file(file) ? EBADF : fallocate(file, 0, (off_t)start, (off_t)(end - start)) == 0 ? 0 : errno;
    if (!kept && file >= 0)
        close(file);
    return error;
}

/* Has the file system give room up to `end`. On a full disk, a store into a hole would raise SIGBUS. */
static bool back_up_to(uint64_t end)
{
    for (uint64_t backed; (backed = header->backed) < end;) {
        uint64_t next = min_u64(align_up(backed + 1, GROWTH), capacity);
        int saved_errno = errno;
        int error = allocate(backed, next);
        errno = saved_errno;
        if (error == EINTR)
            continue;
        if (error && error != EOPNOTSUPP)
            return false;
        atomic_compare_exchange_strong(&header->backed, &backed, next);
    }
    return true;
}

/* Once one record is lost so are all later ones, so that the file has no gap. */
static struct timeline_record *reserve(size_t size)
{
    uint64_t place = header->lost ? capacity : atomic_fetch_add(&header->used, size);
    if (place >= capacity || size > capacity - place || !back_up_to(place + size)) {
        header->lost++;
        return NULL;
    }
    /* Old pages go back to the file, so that the trace does not count as the program's memory. */
    if (place / GROWTH != (place + size) / GROWTH && place >= GROWTH)
        madvise(header, place - place % GROWTH, MADV_DONTNEED);
    return (struct timeline_record *)((char *)header + place);
}

static void *append(enum timeline_type type, const void *record, size_t size, const char *text)
{
    size_t length = strnlen(text, TIMELINE_MAX_TEXT - 1);
    size_t whole = align_up(size + length + 1, TIMELINE_ALIGN);
    struct timeline_record *copy = reserve(whole);
    if (!copy)
        return NULL;

    copy->size = (uint32_t)whole;
    atomic_signal_fence(memory_order_release); /* or a death here could leave contents with no size to skip them by */
    copy->process = process_id;
    copy->thread = thread_id;
    if (record)
        memcpy(copy + 1, (const char *)record + sizeof(*copy), size - sizeof(*copy));
    memcpy((char *)copy + size, text, length);
    atomic_store_explicit(&copy->type, type, memory_order_release);
    return copy;
}

static void introduce_thread(void)
{
    char name[16] = "";
    thread_id = gettid();
    if (atomic_exchange(&process_id, getpid()) == 0)
        append(TIMELINE_PROCESS, NULL, sizeof(struct timeline_record), program_invocation_short_name);
    prctl(PR_GET_NAME, name);
    append(TIMELINE_THREAD, NULL, sizeof(struct timeline_record), name);
}

void *timeline_file_add(enum timeline_type type, const void *record, size_t size, const char *text)
{
    if (!thread_id)
        introduce_thread();
    return append(type, record, size, text);
}

uint64_t timeline_file_add_text(const char *text)
{
    return timeline_file_place(timeline_file_add(TIMELINE_TEXT, NULL, sizeof(struct timeline_record), text));
}

uint64_t timeline_file_place(const void *record)
{
    return record ? (uint64_t)((const char *)record - (const char *)header) : 0;
}
