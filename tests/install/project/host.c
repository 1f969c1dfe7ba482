#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <hip/hip_runtime_api.h>

#include "loaded.h"

#ifndef LIBHIP_HEADERS
#error "AMD's headers were found before ours"
#endif

int main(void)
{
    void *memory;
    int word = 0;

    if (hipMalloc(&memory, sizeof(word)) || hipMemsetD32(memory, 42, 1) ||
        hipMemcpy(&word, memory, sizeof(word), hipMemcpyDeviceToHost))
        return 1;
    print_libraries();
    printf("result %d\n", word);
    return 0;
}
