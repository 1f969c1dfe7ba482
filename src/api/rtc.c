#include "api/rtc.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "ctx/lifecycle/lifecycle.h"
#include "util/log.h"

static void *open_compiler(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);

    /* A library that finds rtc_function is one of libhip's, and would forward each call back to us. */
    if (library && (!dlsym(library, "hiprtcCompileProgram") || dlsym(library, "rtc_function"))) {
        dlclose(library);
        return NULL;
    }
    return library;
}

/*
 * Until ROCm 5.3, and so on Debian 12, hiprtc is part of AMD's runtime. Our drop-in has the same soname, so AMD's must
 * be opened by its path.
 */
static void *open_amd_runtime(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    void *library = NULL;
    Dl_serinfo sizes;
    Dl_serinfo *search = dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes) == 0 ? malloc(sizes.dls_size) : NULL;

    if (search && dlinfo(program, RTLD_DI_SERINFOSIZE, search) == 0 && dlinfo(program, RTLD_DI_SERINFO, search) == 0) {
        const Dl_serpath *folders = search->dls_serpath;

        for (unsigned i = 0; !library && i < search->dls_cnt; i++) {
            char path[PATH_MAX];

            if (snprintf(path, sizeof(path), "%s/libamdhip64.so.5", folders[i].dls_name) < (int)sizeof(path) &&
                access(path, R_OK) == 0)
                library = open_compiler(path);
        }
    }
    free(search);
    dlclose(program);
    return library;
}

/* Under hip-run, the first of these names gives the hiprtc of the program's own ROCm, whatever that is called. */
static void *find_compiler(int abi)
{
    static const char *const names[] = {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libhiprtc.so"};

    void *library = open_compiler(names[7 - abi]);

    for (size_t i = 0; !library && i < ARRAY_SIZE(names); i++)
        library = open_compiler(names[i]);
    return library ? library : open_amd_runtime();
}

void *rtc_function(int abi, const char *name)
{
    /*
     * One compiler serves all libraries, as a program may pass between them. There is no lock, since a constructor that
     * calls hiprtc holds the loader's.
     */
    static _Atomic(void *) compiler;

    runtime_configure();
    if (!compiler)
        atomic_compare_exchange_strong(&compiler, &(void *){NULL}, find_compiler(abi));
    if (!compiler) {
        log_error("%s: " RTC_MISSING
                  ". Install the package that has libhiprtc.so (Debian: libhiprtc6, or libamdhip64-5 on "
                  "Debian 12), or add its folder to LD_LIBRARY_PATH",
                  name);
        return NULL;
    }

    void *function = dlsym(compiler, name);
    if (!function)
        log_error("%s: the installed hiprtc is too old to have this function", name);
    return function;
}
