/* The code objects that are loaded on GPUs, kept so that a report can give the source lines of a code address. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct stack;

/*
 * The object lies at [base, base + size), and `delta` takes an address in its ELF file to one on the GPU. What is
 * needed of the image is copied. Any of the checker's locks may be held.
 */
void device_code_add(uint64_t base, uint64_t size, uint64_t delta, const void *image, size_t image_size);
void device_code_remove(uint64_t base);

/* The rest needs report_lock(). */

/* Appends the frames of the instruction at `pc`. Their strings last for as long as the lock is held. */
void device_code_add_frames(uint64_t pc, struct stack *stack);

/* Rises at each removal, after which an address may be another instruction's. */
uint64_t device_code_generation(void);
