/* A program that marks ranges, or with ROCTX_LIBRARY the library that it links: one that does nothing, like AMD's. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

void roctxMarkA(const char *message);
int roctxRangePushA(const char *message);
int roctxRangePop(void);
uint64_t roctxRangeStartA(const char *message);
void roctxRangeStop(uint64_t id);

#ifdef ROCTX_LIBRARY
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* clang-format off */
void roctxMarkA(const char *message) {}
int roctxRangePushA(const char *message) { return 99; }
int roctxRangePop(void) { return 99; }
uint64_t roctxRangeStartA(const char *message) { return 0; }
void roctxRangeStop(uint64_t id) {}
/* clang-format on */
#else
int hipDeviceSynchronize(void);

static void *stop(void *id)
{
    roctxRangeStop(*(uint64_t *)id);
    return NULL;
}

int main(void)
{
    pthread_t thread;

    printf("%d ", roctxRangePushA("outer"));
    uint64_t first = roctxRangeStartA("first");
    printf("%d ", roctxRangePushA("inner \"\n\xff"));
    hipDeviceSynchronize();
    roctxMarkA("mark");
    printf("%d ", roctxRangePop());
    uint64_t second = roctxRangeStartA("second");
    pthread_create(&thread, NULL, stop, &first);
    pthread_join(thread, NULL);
    roctxRangeStop(second);
    roctxRangeStop(first);
    printf("%d ", roctxRangePop());
    printf("%d", roctxRangePop());
    roctxRangePushA("never popped");
    return 0;
}
#endif
