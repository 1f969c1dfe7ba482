# The reports of hip-run --check: call stacks, files, suppressions and filters (docs/check-reports.md).
launcher = shared_library('launcher', 'library.c', dependencies: example_dep, version: '2.1.0')
mistakes = executable(
  'mistakes',
  hip_objects.process('program.hip', extra_args: ['-g', example_flags]),
  link_with: launcher,
  dependencies: example_dep,
)
test(
  'check-reports',
  find_program('python3'),
  args: [files('test_reports.py'), mistakes, launch.full_path()],
  depends: launch_depends,
  suite: 'virtual',
  timeout: 120,
)
