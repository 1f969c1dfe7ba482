# The harness of the programs that test on a GPU (docs/testing.md). Include it by a relative path, which also serves
# sources that a custom command compiles.
harness_libraries = nvidia ? [threads_dep] : [threads_dep, cmocka_dep]
harness_lib = static_library(
  'harness',
  files('case.c', 'checks.c', 'main.c', 'supervisor.c', nvidia ? 'without_cmocka.c' : 'on_cmocka.c'),
  dependencies: harness_libraries,
  pic: true,
)
harness_dep = declare_dependency(link_with: harness_lib, dependencies: harness_libraries)

test('harness', find_program('test_harness.py'), args: executable('specimens', 'specimens.c', dependencies: harness_dep), suite: 'unit')
