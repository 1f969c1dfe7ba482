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

# AMD's libroctx64 gives its symbols a version, and so does this stand-in.
roctx_stand_in = shared_library('roctx64', 'roctx.c', c_args: '-DROCTX_LIBRARY', link_args: '-Wl,--default-symver')
ranges = executable('ranges', 'roctx.c', link_with: roctx_stand_in, dependencies: [example_dep, threads_dep])

foreach group, suite : {'Supervising': 'unit', 'AnyGpu': 'gpu', 'Virtual': 'virtual'}
  test(
    'trace-' + group.to_lower(),
    find_program('python3'),
    args: [files('test_trace.py'), group],
    env: {'LIBHIP_BUILD': meson.project_build_root()},
    depends: [launch_depends, traced, traced_code, ranges],
    suite: suite,
    timeout: 60,
  )
endforeach
