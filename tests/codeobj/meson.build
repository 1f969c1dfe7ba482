codeobj_samples = custom_target(
  'codeobj-samples',
  input: 'samples.hip',
  output: ['v4.co', 'v5.co', 'plain.bundle', 'compressed.bundle', 'generic.bundle', 'relocations.co', 'debug.co', 'stripped.co'],
  command: [find_program('make_samples.sh'), hipcxx, '@INPUT@', '@OUTDIR@'],
)

foreach name : ['bundle', 'limits', 'object']
  test(
    'codeobj-' + name,
    executable(name + '_test', name + '_test.c', 'samples.c', dependencies: [codeobj_dep, codeobj_libraries, cmocka_dep]),
    env: {'SAMPLES': meson.current_build_dir()},
    depends: codeobj_samples,
    suite: 'unit',
  )
endforeach

test(
  'hip-inspect',
  find_program('inspect_test.py'),
  args: [hip_inspect.full_path(), hipcxx.full_path(), meson.current_build_dir()],
  depends: [hip_inspect, codeobj_samples],
  suite: 'unit',
)

loader = executable('loader', 'loader.c', dependencies: hip_dep)
stripped_test = executable('stripped', 'stripped.c', 'samples.c', dependencies: [hip_dep, codeobj_dep, codeobj_libraries, cmocka_dep])
foreach rocr : ['5', '6']
  test(
    'codeobj-stripped-' + rocr,
    launch,
    args: ['--virtual', '--rocr', rocr, '--', stripped_test],
    env: {'SAMPLES': meson.current_build_dir()},
    depends: [launch_depends, codeobj_samples],
    suite: 'virtual',
  )
  test(
    'codeobj-loader-' + rocr,
    launch,
    args: ['--virtual', '--rocr', rocr, '--', loader, codeobj_samples[5], '0', '3000'],
    # A damaged size may be taken for a large variable, which the loader then clears.
    env: {'LIBHIP_LOG': 'off', 'VGPU_VRAM': '64M'},
    depends: launch_depends,
    suite: ['virtual', 'long'],
    timeout: 120,
  )
endforeach

test(
  'copy-kernels-code',
  find_program('copy_kernels_test.py'),
  args: [hip_inspect.full_path(), hipcxx.full_path(), blit_bundle],
  depends: hip_inspect,
  suite: 'unit',
)

test(
  'copy-kernels-absent',
  launch,
  args: ['--virtual', '--', executable('unknown_gpu', 'unknown_gpu.c', dependencies: [hip_dep, cmocka_dep, dl_dep], export_dynamic: true)],
  depends: launch_depends,
  suite: 'virtual',
)

subdir('kpack')
