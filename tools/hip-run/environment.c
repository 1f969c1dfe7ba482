#include "hip-run/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "hip-run/takeover/audit.h"
#include "hip-run/takeover/inherited.h"
#include "hip-run/takeover/static_tls.h"

/* hip-run's descriptors start here, above those that shells and programs assign by number. */
enum {
    FIRST_PRIVATE_DESCRIPTOR = 200
};

static void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, 1) != 0)
        cli_fail("cannot set %s: %s", name, strerror(errno));
}

static void prepend(const char *name, const char *item, char separator)
{
    const char *old = getenv(name);
    /* An empty item of a search path would mean the current folder. */
    char *list = old && *old ? cli_format("%s%c%s", item, separator, old) : cli_format("%s", item);
    set_variable(name, list);
    free(list);
}

/* Adds the variable to those that libhip-children.so puts back when a launcher drops them. */
static void pass_on(const char *name)
{
    prepend(INHERITED_VARIABLE, name, ' ');
}

void environment_set(const char *name, const char *value)
{
    set_variable(name, value);
    pass_on(name);
}

static void prepend_and_pass_on(const char *name, const char *item)
{
    prepend(name, item, ':');
    pass_on(name);
}

/* Takes the items for which `unwanted` holds out of a list with colons. Gives whether there was one. */
static bool remove_items(const char *name, bool (*unwanted)(const char *item))
{
    char *items = cli_format("%s", getenv(name) ? getenv(name) : "");
    char *kept = NULL;
    bool removed = false;

    for (char *rest = items, *item; (item = strsep(&rest, ":"));) {
        if (unwanted(item)) {
            removed = true;
            continue;
        }
        char *longer = kept ? cli_format("%s:%s", kept, item) : cli_format("%s", item);
        free(kept);
        kept = longer;
    }
    if (removed)
        set_variable(name, kept ? kept : "");
    free(kept);
    free(items);
    return removed;
}

/*
 * The folder of `file`, as the loader can read it. The loader splits its lists at `separators`, expands dollar signs,
 * and has no way to quote, so such a folder is named through a descriptor that the command inherits.
 */
static char *folder_for_loader(const char *file, const char *separators)
{
    char *folder = cli_format("%.*s", (int)(strrchr(file, '/') - file), file);
    if (!strpbrk(folder, separators))
        return folder;

    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int inherited = descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD, FIRST_PRIVATE_DESCRIPTOR);
    if (inherited < 0)
        cli_fail("cannot open %s: %s", folder, strerror(errno));
    free(folder);
    return cli_format("/proc/%d/fd/%d", getpid(), inherited);
}

static void prepend_library(const char *name, enum layout_part part)
{
    char *file = layout_need(part);
    char *folder = folder_for_loader(file, " :$");
    char *item = cli_format("%s%s", folder, strrchr(file, '/'));
    prepend_and_pass_on(name, item);
    free(item);
    free(folder);
    free(file);
}

static bool is_preloaded(const char *file)
{
    const char *list = getenv("LD_PRELOAD");
    return list && strstr(list, file);
}

void environment_preload(enum layout_part part)
{
    char *file = layout_need(part);
    if (!is_preloaded(strrchr(file, '/')))
        prepend_library("LD_PRELOAD", part);
    free(file);
}

void environment_adapt_checker(void)
{
    if (is_preloaded("/libhip-check.so"))
        environment_preload(LAYOUT_CHECKER_ADAPTER);
}

void environment_follow_children(void)
{
    environment_preload(LAYOUT_CHILDREN);
    prepend_and_pass_on("ASAN_OPTIONS", INHERITED_ASAN_OPTIONS);

    /*
     * The user's own VGPU_* variables are passed on too. The loop uses an index, because setenv() may move `environ`;
     * it does keep the order.
     */
    for (size_t i = 0; environ[i]; i++) {
        char *name = cli_format("%.*s", (int)strcspn(environ[i], "="), environ[i]);
        if (strncmp(name, "VGPU_", strlen("VGPU_")) == 0)
            pass_on(name);
        free(name);
    }
}

static bool is_auditor(const char *item)
{
    return strcmp(basename(item), AUDITOR_FILE) == 0;
}

static bool has_dropins(const char *folder)
{
    char *core = cli_format("%s/libhip-core.so", folder);
    bool has = access(core, F_OK) == 0;
    free(core);
    return has;
}

void environment_select_system(void)
{
    if (remove_items("LD_AUDIT", is_auditor)) {
        remove_items("LD_LIBRARY_PATH", has_dropins);
        pass_on("LD_AUDIT");
    }
}

void environment_select_libhip(void)
{
    environment_select_system();
    prepend_library("LD_AUDIT", LAYOUT_AUDITOR);

    /* The last setting of a tunable wins, so ours goes first and the user's can override it. */
    char *tunable = cli_format(STATIC_TLS_TUNABLE "=%d", STATIC_TLS_FOR_LATER + STATIC_TLS_USUAL);
    prepend_and_pass_on("GLIBC_TUNABLES", tunable);
    free(tunable);

    /* Under any auditor, the clean-up that Valgrind asks of glibc frees memory that malloc() never gave. */
    prepend("VALGRIND_OPTS", "--run-libc-freeres=no", ' ');
    pass_on("VALGRIND_OPTS");

    /*
     * The auditor finds the drop-ins without LD_LIBRARY_PATH. It is set for programs that search it for libamdhip64
     * themselves.
     */
    char *file = layout_need(LAYOUT_DROPINS);
    char *folder = folder_for_loader(file, ":;$");
    prepend("LD_LIBRARY_PATH", folder, ':');
    free(folder);
    free(file);
}

void environment_select_toolchain(void)
{
    static const struct {
        const char *variable, *folder;
    } lists[] = {{"PATH", "/bin"}, {"CMAKE_PREFIX_PATH", ""}, {"PKG_CONFIG_PATH", "/lib/pkgconfig"}};
    char *root = layout_need(LAYOUT_TOOLCHAIN);

    root[strlen(root) - strlen("/bin/hipcc")] = '\0';
    set_variable("ROCM_PATH", root);
    set_variable("HIP_PATH", root);
    for (size_t i = 0; i < sizeof(lists) / sizeof(*lists); i++) {
        char *file = cli_format("%s%s/", root, lists[i].folder);
        char *folder = folder_for_loader(file, ":");
        prepend(lists[i].variable, folder, ':');
        free(folder);
        free(file);
    }
    free(root);
}
