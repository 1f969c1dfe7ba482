/* Opens and closes a library that brings HIP into the process, again and again. */
#include <dlfcn.h>

#include "process.h"

enum {
    WARM_UP = 20,
    TURNS = 300
};

int main(int argc, char **argv)
{
    long before = 0;
    for (int turn = 0; turn < TURNS && argc == 2; turn++) {
        void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
        int (*run)(void) = plugin ? (int (*)(void))dlsym(plugin, "plugin_run") : NULL;
        int error = run ? run() : -1;
        if (error || dlclose(plugin) != 0 || dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD)) {
            printf("turn %d: %s (%d)\n", turn, run ? "it failed, or stays loaded" : dlerror(), error);
            return 1;
        }
        before = turn == WARM_UP ? resident_bytes() : before;
    }
    return argc != 2 || !stayed_level("opening and closing", before);
}
