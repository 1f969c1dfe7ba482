/*
 * hip-debug-symbols FILE FOLDER writes a symbol file into FOLDER for each code object in FILE that has debug
 * information. FILE is one code object, or the bundles of a program, of which it takes the code for the virtual GPU.
 * gdb's script runs it.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "debugger/symbols/convert.h"
#include "vgpu/base/settings.h"

static void write_symbols(const struct co_image *code, const char *folder)
{
    static unsigned count;
    struct co_error problem;
    size_t size = 0;

    void *bytes = convert(code, &size, &problem);
    if (!bytes) {
        if (problem.text[0])
            cli_note("gdb cannot stop in the kernels of a code object: %s", problem.text);
        return;
    }
    char *path = cli_format("%s/%u", folder, count++);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        cli_fail("cannot write %s: %s", path, strerror(errno));
    free(path);
    free(bytes);
}

/* A bundle that is damaged, or has nothing for this GPU, is left for the runtime to explain. */
static void write_bundles(const char *data, const char *end, const struct chip *chip, const char *folder)
{
    char *target = cli_format("%s%s:xnack-", chip->name, chip->has_sram_ecc ? ":sramecc+" : "");

    for (const char *bundle = data; (bundle = co_bundle_find(bundle, end - bundle)); bundle++) {
        struct co_image code;
        struct co_error error;
        if (co_select(bundle, end - bundle, target, true, &code, &error) == CO_OK) {
            write_symbols(&code, folder);
            free(code.owned);
        }
    }
    free(target);
}

int main(int argc, char **argv)
{
    struct settings settings;
    struct stat status;

    cli_init("hip-debug", EXIT_FAILURE);
    if (argc != 3)
        cli_fail("usage: hip-debug-symbols FILE FOLDER");
    const char *problem = settings_read(&settings);
    if (problem)
        cli_fail("%s", problem);

    int descriptor = open(argv[1], O_RDONLY | O_CLOEXEC);
    const char *data = descriptor >= 0 && fstat(descriptor, &status) == 0
                           ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                           : MAP_FAILED;
    if (data == MAP_FAILED)
        cli_fail("cannot read %s: %s", argv[1], strerror(errno));

    if (status.st_size > 4 && memcmp(data, "\177ELF", 4) == 0)
        write_symbols(&(struct co_image){data, status.st_size, NULL}, argv[2]);
    else
        write_bundles(data, data + status.st_size, settings.gpus[0].chip, argv[2]);
    return EXIT_SUCCESS;
}
