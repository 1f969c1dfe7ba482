#include "subjects.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/layout.h"
#include "util/macros.h"
#include "worker.h"

static void add(struct subjects *subjects, struct subject subject)
{
    if (subjects->count == MAX_SUBJECTS)
        cli_fail("at most %d modules can be compared", MAX_SUBJECTS);
    for (size_t i = 0; i < subjects->count; i++)
        if (strcmp(subjects->items[i].name, subject.name) == 0)
            cli_fail("two modules are named \"%s\"", subject.name);
    subjects->items[subjects->count++] = subject;
}

static char *existing_file(const char *flag, const char *file)
{
    char *path = realpath(file, NULL);
    if (!path)
        cli_fail("%s \"%s\": %s", flag, file, strerror(errno));
    return path;
}

/* The newest libamdhip64 in `folder`, unless the folder is one of libhip's. */
static char *stock_in(const char *folder)
{
    char *core = cli_format("%s/libhip-core.so", folder);
    bool ours = access(core, F_OK) == 0;
    free(core);

    char *path = NULL;
    for (int soname = 7; soname >= 5 && !ours && !path; soname--) {
        char *name = cli_format("%s/libamdhip64.so.%d", folder, soname);
        path = realpath(name, NULL);
        free(name);
    }
    return path;
}

/* Looks where the loader would, and then in ROCm's own folder. */
static char *find_stock(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo header;
    Dl_serinfo *search = dlinfo(program, RTLD_DI_SERINFOSIZE, &header) == 0 ? malloc(header.dls_size) : NULL;
    char *path = NULL;
    if (search) {
        *search = header;
        if (dlinfo(program, RTLD_DI_SERINFO, search) != 0)
            search->dls_cnt = 0;
        const Dl_serpath *folders = search->dls_serpath;
        for (unsigned i = 0; i < search->dls_cnt && !path; i++)
            path = stock_in(folders[i].dls_name);
    }
    free(search);
    return path ? path : stock_in("/opt/rocm/lib");
}

void subjects_add_usual(struct subjects *subjects, const char *stock, bool libhip_only)
{
    const char *hip_module = layout_need(LAYOUT_BENCH_HIP);
    stock = stock ? existing_file("--stock", stock) : libhip_only ? NULL : find_stock();
    const char *newest = cli_format("%s/libamdhip64.so.7", dirname(layout_need(LAYOUT_DROPINS)));
    const char *rocr = stock ? worker_rocr_of(stock) : NULL;

    add(subjects, (struct subject){"libhip", hip_module, newest, rocr, true});
    if (libhip_only)
        return;
    if (stock)
        add(subjects, (struct subject){"stock", hip_module, stock, rocr, false});
    else
        cli_note("AMD's libamdhip64 was not found, so it is left out; --stock names it");
    add(subjects, (struct subject){"raw HSA", layout_need(LAYOUT_BENCH_HSA), NULL, rocr, false});
}

void subjects_add_module(struct subjects *subjects, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        cli_fail("--module \"%s\": expected NAME=FILE", text);
    char *name = cli_format("%.*s", (int)(equals - text), text);
    add(subjects, (struct subject){.name = name, .module = existing_file("--module", equals + 1)});
}
