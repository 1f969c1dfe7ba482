util_lib = static_library(
  'hip-util',
  files('handle.c', 'lock.c', 'log.c', 'options.c', 'pointer_table.c', 'range_tree.c', 'spawn.c', 'timeline_file.c'),
  c_args: coverage_args,
  include_directories: src_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
util_dep = declare_dependency(link_with: util_lib, include_directories: src_include, dependencies: threads_dep)
