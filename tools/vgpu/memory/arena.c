#include "memory/arena.h"

#include "base/device.h"
#include "base/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* An arena is recognised by its sticky bit, which no other unlinked file is likely to have. */
#define ARENA_MODE (S_IFREG | S_ISVTX | 0600)
/* An arena is as large as the page number in a handle can reach. */
#define ARENA_BYTES (PAGE_BYTES << 44)
#define HANDLE_INODE_MASK 0xfffffU

struct arena {
    struct arena *next;
    struct kept_descriptor file;
    uint64_t end;
    unsigned references; /* Counts its extents and orphans, plus one while it is the current arena. */
};

/*
 * A buffer that its owner has freed while someone else held it. The holder may be just a descriptor, and nothing tells
 * us when that is closed, so orphans are checked again at each allocation.
 */
struct orphan {
    struct orphan *next;
    struct extent extent;
};

static struct arena *arenas;
static struct arena *current;
static struct orphan *first_orphan;
static struct orphan *last_orphan;

bool arena_is_file(const struct stat *status)
{
    return status->st_mode == ARENA_MODE && status->st_nlink == 0;
}

static bool read_label_at(int descriptor, uint64_t offset, struct arena_label *label)
{
    return offset > PAGE_BYTES && offset < ARENA_BYTES &&
           pread(descriptor, label, sizeof(*label), (off_t)(offset - PAGE_BYTES)) == sizeof(*label) &&
           label->offset == offset;
}

bool arena_read_label(int descriptor, struct arena_label *label)
{
    struct stat status;
    return descriptor_status(descriptor, &status) && arena_is_file(&status) &&
           read_label_at(descriptor, lseek(descriptor, 0, SEEK_CUR), label);
}

/* Takes the descriptor over, and gives the caller one reference. */
static struct arena *adopt(int descriptor)
{
    struct kept_descriptor file;
    if (!descriptor_keep(&file, descriptor))
        return NULL;
    struct arena *arena = allocate(sizeof(*arena));
    *arena = (struct arena){.next = arenas, .file = file, .end = PAGE_BYTES, .references = 1};
    arenas = arena;
    return arena;
}

static void drop(struct arena *arena)
{
    if (!arena || --arena->references > 0)
        return;
    struct arena **link = &arenas;
    while (*link != arena)
        link = &(*link)->next;
    *link = arena->next;
    descriptor_close(&arena->file);
    free(arena);
}

static bool set_lock(int descriptor, uint64_t offset, short type)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)offset, .l_len = 1};
    return fcntl(descriptor, F_OFD_SETLK, &lock) == 0;
}

/*
 * Gives the extent's pages back to the system. False while someone holds its lock. F_GETLK also sees the locks that
 * were taken through this very descriptor, which F_OFD_GETLK would not.
 */
static bool free_pages(const struct extent *extent)
{
    int descriptor = descriptor_of(&extent->arena->file);
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = (off_t)extent->offset, .l_len = 1};

    if (fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK)
        return false;
    fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)(extent->offset - PAGE_BYTES),
              (off_t)(extent->size + PAGE_BYTES));
    return true;
}

static void add_orphan(struct orphan *orphan)
{
    orphan->next = NULL;
    *(first_orphan ? &last_orphan->next : &first_orphan) = orphan;
    last_orphan = orphan;
}

/*
 * Frees orphans up to the first that is still held, and moves that one to the end of the list. An allocation thus makes
 * one vain check at most, however many orphans there are.
 */
static void free_orphans(void)
{
    while (first_orphan) {
        struct orphan *orphan = first_orphan;
        first_orphan = orphan->next;
        if (!free_pages(&orphan->extent)) {
            add_orphan(orphan);
            return;
        }
        drop(orphan->extent.arena);
        free(orphan);
    }
}

static bool map_for_device(struct extent *extent, int descriptor)
{
    extent->host = mmap(NULL, extent->size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)extent->offset);
    if (extent->host == MAP_FAILED)
        return false;
    madvise(extent->host, extent->size, MADV_DONTFORK);
    madvise(extent->host, extent->size, MADV_DONTDUMP);
    return true;
}

/*
 * Starts a new arena if the program has closed the current one, or if it has grown to the limit on the size of files.
 */
static bool make_room(uint64_t bytes)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    uint64_t most = minimum(limit.rlim_cur, ARENA_BYTES);

    if (PAGE_BYTES + bytes > most)
        return false;
    if (!current || descriptor_of(&current->file) < 0 || current->end + bytes > most) {
        drop(current);
        current = adopt(memfd_create("vgpu-memory", MFD_CLOEXEC));
        if (!current || fchmod(current->file.number, ARENA_MODE & ~S_IFMT) != 0)
            return false;
    }
    return ftruncate(current->file.number, (off_t)(current->end + bytes)) == 0;
}

bool arena_allocate(uint64_t size, struct extent *extent)
{
    free_orphans();
    if (!make_room(PAGE_BYTES + size))
        return false;
    *extent = (struct extent){.arena = current, .offset = current->end + PAGE_BYTES, .size = size};
    if (!map_for_device(extent, current->file.number))
        return false;
    current->end = extent->offset + size;
    current->references++;
    return true;
}

static struct arena *hold_arena_of(int descriptor)
{
    struct stat status;
    if (!descriptor_status(descriptor, &status))
        return NULL;
    for (struct arena *arena = arenas; arena; arena = arena->next) {
        if (arena->file.inode == status.st_ino && descriptor_of(&arena->file) >= 0) {
            arena->references++;
            return arena;
        }
    }
    return adopt(descriptor_reopen(THIS_PROCESS, descriptor, O_RDWR | O_CLOEXEC));
}

bool arena_import(int descriptor, struct extent *extent)
{
    struct arena_label label;
    struct arena *arena = arena_read_label(descriptor, &label) ? hold_arena_of(descriptor) : NULL;
    if (!arena)
        return false;

    /* The lock belongs to this new opening of the file, and the mapping keeps that alive after it is closed. */
    int holder = descriptor_reopen(THIS_PROCESS, descriptor, O_RDWR | O_CLOEXEC);
    *extent = (struct extent){arena, label.offset, label.size, .is_shared = true, .is_imported = true};
    bool mapped = set_lock(holder, label.offset, F_RDLCK) && map_for_device(extent, holder);
    if (holder >= 0)
        close(holder);
    if (!mapped)
        drop(arena);
    return mapped;
}

void arena_release(struct extent *extent)
{
    if (!extent->is_shared)
        madvise(extent->host, extent->size, MADV_REMOVE);
    else if (!extent->is_imported)
        set_lock(descriptor_of(&extent->arena->file), extent->offset, F_UNLCK);
    munmap(extent->host, extent->size);
    free_orphans();

    if (extent->is_shared && !free_pages(extent) && !extent->is_imported) {
        struct orphan *orphan = allocate(sizeof(*orphan));
        orphan->extent = *extent;
        add_orphan(orphan);
    } else {
        drop(extent->arena);
    }
}

void *arena_map(const struct extent *extent, void *address, size_t size, int protection, int flags, uint64_t offset)
{
    int descriptor = descriptor_of(&extent->arena->file);
    if (descriptor >= 0)
        return mmap(address, size, protection, flags, descriptor, (off_t)(extent->offset + offset));

    /* The program has closed the arena. With an old size of 0, mremap() maps the same pages a second time. */
    void *mapped =
        mremap(extent->host + offset, 0, size, MREMAP_MAYMOVE | (flags & MAP_FIXED ? MREMAP_FIXED : 0), address);
    return mapped != MAP_FAILED && mprotect(mapped, size, protection) == 0 ? mapped : MAP_FAILED;
}

uint64_t arena_write(const struct extent *extent, uint64_t offset, const void *bytes, uint64_t size)
{
    struct rlimit limit;

    /* A write past the limit on the size of files, which the program may have lowered, would raise SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < extent->offset + offset + size)
        return 0;
    ssize_t written = pwrite(descriptor_of(&extent->arena->file), bytes, size, (off_t)(extent->offset + offset));
    return written > 0 ? written : 0;
}

bool arena_holds(const struct extent *extent, int descriptor)
{
    struct stat status;
    return (uint64_t)lseek(descriptor, 0, SEEK_CUR) == extent->offset && descriptor_status(descriptor, &status) &&
           status.st_ino == extent->arena->file.inode;
}

bool arena_write_label(struct extent *extent, const struct arena_label *label)
{
    int descriptor = descriptor_of(&extent->arena->file);

    if (descriptor < 0)
        report("this memory cannot be shared, since the program has closed descriptor %d of the virtual GPU",
               extent->arena->file.number);
    extent->is_shared = extent->is_shared || set_lock(descriptor, extent->offset, F_RDLCK);
    return extent->is_shared &&
           pwrite(descriptor, label, sizeof(*label), (off_t)(extent->offset - PAGE_BYTES)) == sizeof(*label);
}

bool arena_label_of(const struct extent *extent, struct arena_label *label)
{
    return extent->is_shared && read_label_at(descriptor_of(&extent->arena->file), extent->offset, label);
}

struct arena_handle arena_handle_of(const struct extent *extent)
{
    const struct kept_descriptor *file = &extent->arena->file;
    return (struct arena_handle){getpid(), file->number, extent->offset / PAGE_BYTES, file->inode & HANDLE_INODE_MASK};
}

static int open_as_dmabuf(int file, uint64_t offset, int flags)
{
    struct arena_label label;
    int dmabuf = descriptor_reopen(THIS_PROCESS, file, O_RDWR | (flags & O_CLOEXEC));

    if (dmabuf >= 0 && !(set_lock(dmabuf, offset, F_RDLCK) && lseek(dmabuf, (off_t)offset, SEEK_CUR) >= 0 &&
                         read_label_at(dmabuf, offset, &label))) {
        close(dmabuf);
        return -EINVAL;
    }
    return dmabuf;
}

int arena_export(const struct extent *extent, int flags)
{
    return open_as_dmabuf(descriptor_of(&extent->arena->file), extent->offset, flags);
}

int arena_open_handle(const struct arena_handle *handle)
{
    /* Opens with O_PATH first, since a damaged handle may name a file that a real opening would disturb. */
    int path = descriptor_reopen((pid_t)handle->process, (int)handle->descriptor, O_PATH | O_CLOEXEC);
    if (path < 0)
        return -EINVAL;

    struct stat status;
    bool matches = descriptor_status(path, &status) && arena_is_file(&status) &&
                   (status.st_ino & HANDLE_INODE_MASK) == handle->inode;
    int dmabuf = matches ? open_as_dmabuf(path, handle->page * PAGE_BYTES, O_CLOEXEC) : -EINVAL;
    close(path);
    return dmabuf;
}

void arena_forget_all(void)
{
    for (struct arena *arena = arenas; arena; arena = arena->next)
        descriptor_close(&arena->file);
    arenas = NULL;
    current = NULL;
    first_orphan = NULL;
}
