/*
 * Reads the timeline's working file, to which the command's processes append. They map it, so a stray store of theirs
 * may have damaged any byte.
 */
#pragma once

#include <stdbool.h>

#include "util/timeline_format.h"

struct records {
    int descriptor;
    const char *bytes;
    uint64_t capacity;
    uint64_t end;    /* of the records, as of records_close() */
    uint64_t lost;   /* as in the header */
    uint64_t origin; /* when the file was made */
    bool damaged;    /* records_next() could not go on */
};

/* A copy of one record. */
struct record {
    union {
        struct timeline_record head;
        struct timeline_call call;
        struct timeline_kernel kernel;
        struct timeline_work work;
        struct timeline_range range;
    };
    const char *text; /* in the file */
};

/* Makes the file, which has no name, and gives the path by which other processes can open it. */
char *records_create(struct records *records);
/* Records that processes add after this are not read. */
void records_close(struct records *records);

/* Reads the first whole record from `*place` on, and moves that behind it. Start at 0. */
bool records_next(struct records *records, uint64_t *place, struct record *record);
/* Copies the record at `place`. False unless a whole record of that type is there. */
bool records_read(const struct records *records, uint64_t place, enum timeline_type type, struct record *record);
