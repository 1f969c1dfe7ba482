#include "hip-run/output.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/cli.h"
#include "hip-run/environment.h"
#include "util/array.h"

struct claim {
    const char *flag;
    bool is_input;
    dev_t device;
    ino_t inode;
};

static struct claim *claims;
static size_t claim_count;
static size_t claim_capacity;

/* Only plain files are claimed: it does no harm to send two reports to a terminal or to /dev/null. */
static void claim(const char *flag, const char *path, bool is_input)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    cli_require_memory(ARRAY_RESERVE(claims, claim_capacity, claim_count + 1));
    claims[claim_count++] = (struct claim){flag, is_input, status.st_dev, status.st_ino};
}

static void refuse_claimed(const struct output *output, bool appends)
{
    struct stat status;

    for (size_t i = 0; i < claim_count && stat(output->path, &status) == 0; i++)
        if (claims[i].device == status.st_dev && claims[i].inode == status.st_ino && !(appends && claims[i].is_input))
            cli_fail("%s and %s name the same file, \"%s\"", claims[i].flag, output->flag, output->path);
}

static bool is_program(const char *path)
{
    struct stat status;
    char start[SELFMAG] = "";
    bool executable = stat(path, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & S_IXUSR);
    FILE *file = executable ? fopen(path, "re") : NULL;
    if (file) {
        (void)!fread(start, 1, sizeof(start), file);
        fclose(file);
    }
    /* Some file systems call every file executable, so its first bytes decide. */
    return memcmp(start, ELFMAG, SELFMAG) == 0 || memcmp(start, "#!", 2) == 0;
}

void output_open(struct output *output, const char *mode)
{
    if (!output->path)
        return;

    bool appends = mode[0] == 'a';
    refuse_claimed(output, appends);
    /* In "hip-run --trace ./program data", the flag has taken the command for its file. */
    if (is_program(output->path))
        cli_fail("%s needs a file to write, and \"%s\" is a program", output->flag, output->path);
    output->file = fopen(output->path, appends ? "ae" : "we");
    if (!output->file)
        cli_fail("%s \"%s\": %s", output->flag, output->path, strerror(errno));
    claim(output->flag, output->path, false);
}

void output_close(struct output *output)
{
    bool failed = ferror(output->file);

    if (fclose(output->file) != 0 || failed)
        cli_fail("%s: cannot write \"%s\": %s", output->flag, output->path, strerror(errno));
    output->file = NULL;
}

void output_share(const char *variable, const char *flag, const char *path)
{
    struct output output = {.flag = flag, .path = path};

    output_open(&output, "w");
    output_close(&output);

    char *absolute = path[0] == '/' ? NULL : realpath(path, NULL);
    environment_set(variable, absolute ? absolute : path);
    free(absolute);
}

void output_protect(const char *flag, const char *path)
{
    claim(flag, path, true);
}
