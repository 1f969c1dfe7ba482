/*
 * What the dynamic loader would read in a program or a library. This runs inside the loader of every process of a
 * command, so it uses neither libelf nor malloc(). Any byte of the file may be wrong.
 */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

struct elf_file {
    const char *bytes;
    size_t size;
    const Elf64_Phdr *segments;
    size_t segment_count;
    const Elf64_Dyn *entries;
    size_t entry_count;
    const char *strings;
    size_t string_bytes;
};

/* False unless `path` is a regular ELF file for x86-64. Strings of the file are valid until it is closed. */
bool elf_file_open(struct elf_file *file, const char *path);
void elf_file_close(struct elf_file *file);

/* The first segment of a type, or NULL. */
const Elf64_Phdr *elf_file_segment(const struct elf_file *file, Elf64_Word type);

/* The text of DT_SONAME, DT_RPATH or DT_RUNPATH, or NULL. */
const char *elf_file_string(const struct elf_file *file, Elf64_Sxword tag);

/* The name under which the file needs a library of that stem, or NULL. */
const char *elf_file_needed(const struct elf_file *file, const char *stem);

bool elf_file_uses_static_tls(const struct elf_file *file);

/* The newest symbol version of HIP that the file defines, as 507 for hip_5.7, or 0. */
unsigned elf_file_newest_hip_version(const struct elf_file *file);

/* Whether `path` names STEM.so, with or without a version, or STEM-HASH.so, as wheels rename their libraries. */
bool library_has_stem(const char *path, const char *stem);

/* The 6 of libamdhip64.so.6.3, or 0. */
unsigned library_major_version(const char *path);
