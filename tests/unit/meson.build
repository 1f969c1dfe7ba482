test(
  'printf',
  executable(
    'printf',
    files('printf.c', '../../src/ctx/printf.c', '../../src/ctx/printf_format.c'),
    dependencies: [cmocka_dep, codeobj_dep, util_dep],
  ),
  suite: 'unit',
)
