/*
 * A kernel's source files, in which the checker reads how an access or a barrier was spelled. The input starts with
 * the frames that the debug information gives, four bytes each: file, function, line and column. A newline ends them.
 * The texts of the files follow, with a backquote between two.
 *
 * fuzz-sources: tools/checker/report/source.c tools/checker/report/names.c tools/checker/report/support.c
 * fuzz-sources: tools/checker/base.c
 * fuzz-packages: libdw libelf
 * fuzz-examples: tests/fuzz/support/spelling.txt
 */
#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checker/report/support.h"
#include "fuzz.h"

#define FILE_COUNT 4
#define FRAME_BYTES 4
#define MAX_INPUT_FRAMES 6

static const char *const names[FILE_COUNT] = {"/k.hip", "/a.h", "/include/b.h", "/include/hip/c.h"};
static char *paths[FILE_COUNT];
static int files[FILE_COUNT];

/* In place of realpath(), so that an #include leads to one of those files or to none, whatever path it names. */
static char *own_path(const char *path)
{
    for (size_t i = 0; i < FILE_COUNT; i++)
        if (strlen(path) >= strlen(names[i]) && strcmp(path + strlen(path) - strlen(names[i]), names[i]) == 0)
            return strdup(paths[i]);
    return NULL;
}

#define realpath(path, resolved) own_path(path)
#include "checker/device/source_text.c" // NOLINT(bugprone-suspicious-include)
#include "checker/device/spelling.c"    // NOLINT(bugprone-suspicious-include)

static struct stack input_stack;

/* Address 0 has all frames but the last. Any other stands for the kernel's entry or a caller, and has the last. */
void device_code_add_frames(uint64_t pc, struct stack *stack)
{
    for (size_t i = 0; i < input_stack.count; i++)
        if ((pc != 0) == (i + 1 == input_stack.count))
            stack->frames[stack->count++] = input_stack.frames[i];
}

static void make_files(void)
{
    char *folder = report_format("%s/input-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");

    report_need(mkdtemp(folder));
    for (size_t i = 0; i < FILE_COUNT; i++) {
        paths[i] = report_format("%s%s", folder, names[i]);
        char *slash = strrchr(paths[i], '/');
        *slash = '\0';
        mkdir(paths[i], 0700);
        *slash = '/';
        files[i] = open(paths[i], O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        assert(files[i] >= 0);
    }
    free(folder);
}

static void write_files(const uint8_t *at, const uint8_t *end)
{
    for (size_t i = 0; i < FILE_COUNT; i++) {
        const uint8_t *mark = memchr(at, '`', end - at);
        ssize_t size = (mark ? mark : end) - at;
        bool written = pwrite(files[i], at, size, 0) == size && ftruncate(files[i], size) == 0;
        assert(written);
        at = mark ? mark + 1 : end;
    }
}

static struct frame frame_from(const uint8_t bytes[FRAME_BYTES])
{
    static const char *const functions[] = {
        "kernel(int*)", "__syncthreads()", "atomicAdd(int*, int)", "atomicOr_block", "std::atomic<int>::load()", NULL,
    };
    const char *const places[] = {paths[0], paths[1], paths[2], paths[3], "built/elsewhere.hip", NULL};

    return (struct frame){.file = places[bytes[0] % (sizeof(places) / sizeof(*places))],
                          .function = functions[bytes[1] % (sizeof(functions) / sizeof(*functions))],
                          .line = bytes[2] % 32,
                          .column = bytes[3] % 64};
}

static void free_macros(void *first)
{
    for (struct macro *macro = first, *next = NULL; macro; macro = next) {
        next = macro->next;
        free(macro);
    }
}

/* The checker keeps each file for good, but here each input replaces them. */
static void forget_text(const char *path)
{
    void **slot = hash_map_slot(&texts_by_path, hash_text(0, path));
    struct source_text *text = *slot;
    if (!text)
        return;

    assert(!text->code || strlen(text->code) == strlen(text->outline));
    tdestroy(text->macros, free_macros);
    tdestroy(text->searches.root, free);
    free(text->code);
    free(text->outline);
    free(text->line_starts);
    free((void *)text->includes);
    free(text->family);
    free(text);
    *slot = NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *newline = memchr(data, '\n', size);
    if (!newline)
        return 0;

    if (!paths[0])
        make_files();
    write_files(newline + 1, data + size);
    input_stack.count = smaller((newline - data) / FRAME_BYTES, MAX_INPUT_FRAMES);
    for (size_t i = 0; i < input_stack.count; i++)
        input_stack.frames[i] = frame_from(data + i * FRAME_BYTES);

    read_site(0, 1);
    read_barrier(&(struct isa_location){.pc = 0, .callers = (const uint64_t[]){2}, .caller_count = 1});
    for (size_t i = 0; i < FILE_COUNT; i++)
        forget_text(paths[i]);
    return 0;
}
