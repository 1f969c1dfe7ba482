# hip-run --trace (docs/trace.md).
traced = executable(
  'traced',
  hip_objects.process('program.hip', extra_args: example_flags),
  dependencies: [example_dep, threads_dep],
)
traced_code = custom_target(
  input: 'program.hip',
  output: 'traced.bundle',
  command: [hipcxx, hipcxx_flags, gpu_target_flags, example_flags, '--cuda-device-only', '@INPUT@', '-o', '@OUTPUT@'],
)

foreach group, suite : {'Supervising': 'unit', 'AnyGpu': 'gpu', 'Virtual': 'virtual'}
  test(
    'trace-' + group.to_lower(),
    find_program('python3'),
    args: [files('test_trace.py'), group],
    env: {'LIBHIP_BUILD': meson.project_build_root()},
    depends: [launch_depends, traced, traced_code],
    suite: suite,
    timeout: 60,
  )
endforeach
