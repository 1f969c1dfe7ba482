# msgpack-c took that name for its pkg-config file in version 6.
codeobj_libraries = [elf_dep, dependency('msgpack-c', 'msgpack'), dependency('zlib'), dependency('libzstd')]
codeobj_sources = files(
  'bundle.c',
  'cursor.c',
  'elf_check.c',
  'elf_repair.c',
  'elf_size.c',
  'error.c',
  'input.c',
  'kpack.c',
  'kpack_reference.c',
  'kpack_search.c',
  'metadata.c',
  'object.c',
  'target.c',
  'unpack.c',
)

codeobj_lib = static_library(
  'hip-codeobj',
  codeobj_sources,
  c_args: coverage_args,
  include_directories: src_include,
  dependencies: codeobj_libraries,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
codeobj_dep = declare_dependency(link_with: codeobj_lib, include_directories: src_include)
