/*
 * Failures that the program never learns of. It has read a failure if the code after the call looks at the result, or
 * if the thread later gets an error from hipGetLastError() or its like. These take the lock themselves.
 */
#pragma once

#include <stdbool.h>

#include "hip/hip_runtime_api.h"

/* The calling thread is about to get `error` from a call, which observers are being told of. */
void unread_note_failure(const char *call, hipError_t error, const char *error_name);
/* The calling thread has asked for its last error. */
void unread_note_answer(hipError_t error);

void unread_report_all(void);
void unread_forget_all(void);

/* Whether a call has failed with the error of a GPU's fault, after which nothing can be freed. It needs the lock. */
bool unread_saw_gpu_fault(void);
