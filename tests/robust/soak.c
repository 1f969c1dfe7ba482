/* Long runs that must not grow, and large numbers of live objects. */
#include <string.h>

#include "actor.h"
#include "process.h"

enum {
    WARM_UP = 100000, /* enough to fill a ring, for each packet of which the virtual GPU keeps a record */
    STREAMS = 10000,
    EVENTS = 100000,
    MOST_STREAM_BYTES = 4096
};

static uint64_t count;

static hipError_t mix(struct actor *actor, uint64_t calls)
{
    struct actor inner = {.random = actor_random(actor)};
    hipError_t error = hipSuccess;
    for (unsigned turn = 0; inner.calls < calls && error == hipSuccess; turn++)
        for (unsigned i = 0; i < activity_count() && error == hipSuccess; i++)
            error = turn % activity_at(i)->rarity ? hipSuccess : activity_run(activity_at(i), &inner);
    actor->last_call = inner.last_call;
    return error;
}

static hipError_t mixed(struct actor *actor)
{
    STEP(mix(actor, WARM_UP));
    long before = resident_bytes();
    STEP(mix(actor, count));
    EXPECT(stayed_level("mixed calls", before));
    return hipSuccess;
}

static hipError_t without_waiting(struct actor *actor, const char *what, bool launch, bool record)
{
    hipStream_t stream = NULL;
    hipEvent_t event = NULL;
    uint32_t *words = NULL;
    STEP(make_stream(actor, hipStreamDefault, &stream));
    STEP(make_event(actor, hipEventDefault, &event));
    STEP(make_words(actor, stream, &words));
    long before = 0;
    for (uint64_t i = 0; i < WARM_UP + count; i++) {
        before = i == WARM_UP ? resident_bytes() : before;
        if (launch)
            STEP(launch_add(actor, stream, words, 1));
        if (record)
            TRY(hipEventRecord(event, stream));
    }
    EXPECT(stayed_level(what, before));
    return expect_words(actor, stream, words, launch ? (uint32_t)(WARM_UP + count) : 0);
}

static hipError_t launches(struct actor *actor)
{
    return without_waiting(actor, "launches", true, false);
}

static hipError_t records(struct actor *actor)
{
    return without_waiting(actor, "records", false, true);
}

static hipError_t launches_and_records(struct actor *actor)
{
    return without_waiting(actor, "launches and records", true, true);
}

static hipError_t copies(struct actor *actor)
{
    uint64_t host[256] = {0};
    uint32_t *buffer = NULL;
    long before = 0;
    STEP(make_buffer(actor, sizeof(host), &buffer));
    for (uint64_t i = 0; i < count; i++) {
        host[255] = i;
        TRY(hipMemcpy(buffer, host, sizeof(host), hipMemcpyHostToDevice));
        host[255] = UINT64_MAX;
        TRY(hipMemcpy(host, buffer, sizeof(host), hipMemcpyDeviceToHost));
        EXPECT(host[255] == i);
        before = i ? before : resident_bytes();
    }
    EXPECT(stayed_level("copies of 2 KiB", before));
    return hipSuccess;
}

/* Each stream waits for the one before it, by one of its events. */
static hipError_t many(struct actor *actor)
{
    static hipStream_t streams[STREAMS];
    static hipEvent_t events[EVENTS];
    uint32_t *words = NULL;
    STEP(make_words(actor, NULL, &words));
    STEP(expect_words(actor, NULL, words, 0));
    long before = resident_bytes();
    for (int i = 0; i < STREAMS; i++)
        TRY(hipStreamCreateWithFlags(&streams[i], i % 2 ? hipStreamNonBlocking : hipStreamDefault));
    for (int i = 0; i < STREAMS; i++)
        STEP(launch_add(actor, streams[i], words, 1));
    TRY(hipDeviceSynchronize());
    long each = (resident_bytes() - before) / STREAMS;
    printf("%d streams that have had work: %ld bytes each\n", STREAMS, each);
    EXPECT(each <= MOST_STREAM_BYTES);

    for (int i = 0; i < EVENTS; i++) {
        hipStream_t stream = streams[i / (EVENTS / STREAMS)];
        TRY(hipEventCreate(&events[i]));
        if (i && i % (EVENTS / STREAMS) == 0)
            TRY(hipStreamWaitEvent(stream, events[i - 1], 0));
        STEP(launch_add(actor, stream, words, 1));
        TRY(hipEventRecord(events[i], stream));
    }
    TRY(hipEventSynchronize(events[EVENTS - 1]));
    STEP(expect_words(actor, streams[STREAMS - 1], words, STREAMS + EVENTS));
    for (int i = 0; i < EVENTS; i++) {
        TRY(hipEventQuery(events[i]));
        TRY(hipEventDestroy(events[i]));
    }
    for (int i = 0; i < STREAMS; i++)
        TRY(hipStreamDestroy(streams[i]));
    return hipSuccess;
}

int main(int argc, char **argv)
{
    static const struct activity soaks[] = {
        {"mixed", mixed, 1},   {"launches", launches, 1}, {"records", records, 1}, {"both", launches_and_records, 1},
        {"copies", copies, 1}, {"many", many, 1},
    };
    if (argc != 3 && !(argc == 2 && strcmp(argv[1], "many") == 0)) {
        fputs("Usage: soak mixed|launches|records|both|copies COUNT\n       soak many\n", stderr);
        return EXIT_MISUSED;
    }
    count = argc == 3 ? harness_number("COUNT", argv[2]) : 1;
    if (!count) {
        fputs("COUNT must be at least 1\n", stderr);
        return EXIT_MISUSED;
    }
    activities_register(soaks, COUNT_OF(soaks), NULL);
    return harness_main(&(struct suite){.name = "soak"}, 2, (char *[]){argv[0], argv[1], NULL});
}
