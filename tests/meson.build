# A test that needs a GPU starts through `launch` (docs/testing.md):
#   test('name', launch, args: ['--', program], depends: launch_depends, suite: 'gpu')
#   test('name', launch, args: ['--virtual', '--gpus', '2', '--', program], depends: launch_depends, suite: 'virtual')
fs = import('fs')

deps_cache = run_command('../tools/deps', '--print-cache', check: true).stdout().strip()

# Both are empty when the release is not there.
rocm6_prefix = get_option('rocm6_prefix')
if rocm6_prefix == ''
  rocm6_prefix = deps_cache / 'rocm-6.3.3'
  if not fs.exists(rocm6_prefix / 'lib/libamdhip64.so.6')
    rocm6_prefix = ''
  endif
elif not fs.exists(rocm6_prefix / 'lib/libamdhip64.so.6')
  error('rocm6_prefix: there is no lib/libamdhip64.so.6 in', rocm6_prefix)
endif
stock5_file = run_command(cc.cmd_array(), '-print-file-name=libamdhip64.so.5', check: true).stdout().strip()
stock5_libdir = fs.is_absolute(stock5_file) ? fs.parent(stock5_file) : ''

# Where tools/deps unpacks HIP 7 and its ROCr.
hip7_root = deps_cache / 'hip-7/usr'
hip7_libdir = hip7_root / 'lib' / hip_multiarch

launch = find_program(
  configure_file(
    input: 'launch.in',
    output: 'launch',
    configuration: {
      'HIP_RUN': hip_run.full_path(),
      'GPU': get_option('test_gpu'),
      'STOCK5_LIBDIR': stock5_libdir,
      'ROCM6_PREFIX': rocm6_prefix == '' ? '/nonexistent' : rocm6_prefix,
      'HIP7_LIBDIR': hip7_libdir,
      'COMPILES_GFX950': compiles_gfx950.to_string(),
      'REQUIRE_ALL': get_option('test_require_all').to_string(),
    },
  ),
)
launch_depends = runnable

# The suite `long` runs only when it is named. The timeouts allow for a machine that is busy with other work.
add_test_setup('default', exclude_suites: ['long'], timeout_multiplier: 4, is_default: true)

subdir('harness')
subdir('unit')
subdir('api')
test('nvidia-page', gen_nvidia, args: ['docs', '--check'], suite: 'unit')
subdir('abi')
subdir('install')
subdir('kernels')
subdir('examples')
subdir('isa')
subdir('codeobj')
subdir('tools')
subdir('vgpu')
subdir('fuzz')
subdir('robust')
subdir('check')
subdir('debugger')
subdir('hangs')
subdir('reports')
subdir('counters')
subdir('trace')
subdir('wire')
subdir('mutations')
