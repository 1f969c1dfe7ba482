/* Passes what a kernel does on to each observer that watches it. base/observer.h says when each function is called. */
#pragma once

#include "base/observer.h"

/* The observers' own pointers for one dispatch or one workgroup. */
struct observation;

bool observers_exist(void);

void observers_adjust_launch(struct isa_launch *launch);
void observers_end_copy_packet(void);
/* The two that begin give NULL when no observer watches. */
struct observation *observers_begin_dispatch(const struct isa_launch *launch, const struct isa_dispatch_shape *shape);
void observers_end_dispatch(struct observation *dispatch);
struct observation *observers_begin_group(const struct observation *dispatch);
void observers_end_group(struct observation *group);

void observers_access(const struct observation *group, const struct isa_access *access, const struct isa_host *host);
void observers_event(const struct observation *group, struct isa_event *event, const struct isa_host *host);
bool observers_want_instructions(const struct observation *group);
void observers_instruction(const struct observation *group, const struct isa_step *step);
void observers_fault(const struct observation *group, const struct isa_fault *fault);
