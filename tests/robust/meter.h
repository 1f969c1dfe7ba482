/* Counts what libhip takes from the C library, ROCr and the driver, and refuses some of it on request. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum request {
    REQUEST_MEMORY, /* libhip's own malloc() and its kin, mmap() and pthread_create() */
    REQUEST_IOCTL,  /* any ioctl, ROCr's too, except those whose number depends on timing: clocks and events */
    REQUEST_QUEUE,  /* the ioctl that makes a queue */
    REQUEST_EVENT,  /* the ioctl that makes an event */
    REQUEST_KINDS
};

/* Comes before the first HIP call. Ends the process if libhip is not there to be watched. */
void meter_install(void);

/* Refuses the requests of a kind from the `first` to the `last`, counted from 1 and from now. */
void meter_refuse(enum request kind, uint64_t first, uint64_t last);
/* Stops refusing requests, and gives whether any was refused. */
bool meter_relent(void);

struct refusal {
    const char *request;
    const char *inside; /* the function of ROCr's that made the request, until that returns */
};
/* The latest refusal. Point it at shared memory to learn which refusal killed a child process. */
extern struct refusal *meter_refusal;

uint64_t meter_requests(enum request kind);
/* Doorbells rung, and copies given to a DMA engine. */
uint64_t meter_submissions(void);

/* What libhip has taken and not given back. */
struct holdings {
    long blocks; /* from malloc(), less those of pooled signals and buffers */
    long buffers, pins, executables, descriptors;
};
struct holdings meter_holdings(void);
