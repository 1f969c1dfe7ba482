test(
  'printf',
  executable(
    'printf',
    files('printf.c', '../../src/ctx/launch/printf.c', '../../src/ctx/launch/printf_format.c'),
    dependencies: [cmocka_dep, codeobj_dep, util_dep],
  ),
  suite: 'unit',
)

test('range-tree', executable('range_tree_test', 'range_tree.c', dependencies: [cmocka_dep, util_dep]), suite: 'unit')

test(
  'driver-monitor',
  executable(
    'driver_monitor_test',
    files('driver_monitor.c', '../../src/hsa_backend/driver_monitor.c'),
    dependencies: [cmocka_dep, util_dep],
  ),
  suite: 'unit',
)

test(
  'names',
  executable(
    'names_test',
    files('names.c', '../../tools/checker/report/names.c', '../../tools/checker/report/support.c'),
    dependencies: [cmocka_dep, demangle_dep, threads_dep],
  ),
  suite: 'unit',
)
