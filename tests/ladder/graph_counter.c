/* Preloaded into a program, it says at exit how many graphs the HIP runtime, whichever that is, agreed to launch. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int launches;

int hipGraphLaunch(void *graph, void *stream);

int hipGraphLaunch(void *graph, void *stream)
{
    /* A plugin's libraries are not in the global scope, where RTLD_NEXT would look. */
    void *runtime = dlopen("libamdhip64.so.6", RTLD_LAZY | RTLD_NOLOAD);
    int (*launch)(void *, void *) = (int (*)(void *, void *))dlsym(runtime, "hipGraphLaunch");
    int error = launch(graph, stream);
    launches += error == 0;
    dlclose(runtime);
    return error;
}

__attribute__((destructor)) static void print_launches(void)
{
    fprintf(stderr, "graphs launched: %d\n", launches);
}
