# hip-run --counters (docs/counters.md).
counted = executable('counted', hip_objects.process('program.hip', extra_args: ['-g', example_flags]), dependencies: example_dep)
test(
  'counters',
  find_program('python3'),
  args: [files('test_counters.py'), counted, launch.full_path()],
  depends: launch_depends,
  suite: 'virtual',
  timeout: 60,
)

counter_rules = executable(
  'counter-rules',
  files('rules.c', '../../tools/counters/memory.c', '../../tools/counters/rules.c'),
  dependencies: [harness_dep, vgpu_settings_dep],
)
test('counter-rules', counter_rules, suite: 'unit')
