/* Naming a process to other processes, which may be in another PID namespace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct process_name {
    uint64_t pid_namespace;
    int64_t pid;
};

struct process_name process_self(void);
bool process_is_self(struct process_name name);
/* Whether the process has ended. False also if it is in another PID namespace, where that cannot be known. */
bool process_has_ended(struct process_name name);
