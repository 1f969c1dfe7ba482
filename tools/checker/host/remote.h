/*
 * One process may copy from or to another's memory, as MPI libraries do. Where that meets a page which the other's
 * checker protects, the copier asks for it to be opened, and tries again.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

/* Starts the thread that answers, once. Call it under the lock, before a page is protected. */
void remote_prepare(void);

/*
 * process_vm_readv() or process_vm_writev() has copied only `done` bytes. Gives whether it is worth another try, after
 * a pause. `tries` starts as 0. No lock.
 */
bool remote_ask_to_open(pid_t process, const struct iovec *remote, size_t count, size_t done, unsigned *tries);
