# The virtual GPU's driver and queues, tested from above by libhsakmt and raw HSA. No HIP runtime takes part.
vgpu_test_kernels = []
foreach target : ['gfx90a', 'gfx1030', 'gfx942', 'gfx1100', 'gfx1151', 'gfx1201', 'gfx10-3-generic', 'gfx11-generic', 'gfx12-generic']
  vgpu_test_kernels += custom_target(
    input: 'kernels.hip',
    output: target + '.co',
    command: [
      hipcxx,
      ['-O2', '-nogpuinc', '-nogpulib', '--cuda-device-only', '--no-gpu-bundle-output'],
      target.endswith('generic') ? ['-mcode-object-version=6', '-mllvm', '--amdhsa-code-object-version=6'] : ['-mcode-object-version=4'],
      ['--offload-arch=' + target, '@INPUT@', '-o', '@OUTPUT@'],
    ],
    depend_files: 'kernels.h',
    build_by_default: true,
  )
endforeach

# These go through assembly, from which waits and fences are removed where a kernel has asked for that.
foreach name, flags : {
  'gfx90a': [],
  'gfx942': [],
  'gfx1030': [],
  'gfx1100': [],
  'gfx1100-cumode': ['-mcumode'],
  'gfx1151': [],
  'gfx1201': [],
}
  vgpu_test_kernels += custom_target(
    input: 'fences.hip',
    output: f'fences-@name@.co',
    command: [files('remove-fences'), '@INPUT@', '@OUTPUT@', name.split('-')[0], hipcxx, flags],
    depend_files: 'kernels.h',
    build_by_default: true,
  )
endforeach

vgpu_scenario_lib = static_library('scenario', 'scenario.c', dependencies: harness_dep)
vgpu_bench_lib = static_library(
  'bench',
  'bench.c',
  c_args: '-DKERNEL_FOLDER="@0@"'.format(meson.current_build_dir()),
  dependencies: hsa_dep,
)

smi_dep = cc.find_library('rocm_smi64', has_headers: 'rocm_smi/rocm_smi.h', required: get_option('test_require_all'))
if hsakmt_dep.found()
  foreach name : ['driver', 'files', 'descriptors'] + (smi_dep.found() ? ['smi'] : [])
    test(
      'vgpu-' + name,
      launch,
      args: [
        ['--virtual', '--no-hip', '--'],
        executable(name, name + '.c', link_with: vgpu_scenario_lib, dependencies: [hsakmt_dep, smi_dep, threads_dep]),
      ],
      depends: launch_depends,
      suite: 'virtual',
    )
  endforeach
elif get_option('test_require_all')
  error('test_require_all: libhsakmt is missing')
endif

test(
  'vgpu-tools',
  launch,
  args: ['--virtual', '--no-hip', '--gpus', '2', '--', files('test_tools.py')],
  depends: launch_depends,
  suite: 'virtual',
)

# ROCr 6 brings virtual memory, the newer chips, and another way to report a queue's errors.
vgpu_programs = {}
foreach name : ['queues', 'memory', 'faults', 'rules']
  program = executable(name, name + '.c', link_with: [vgpu_bench_lib, vgpu_scenario_lib], dependencies: [hsa_dep, dl_dep])
  vgpu_programs += {name: program}
  foreach rocr, suites : {'5': ['virtual'], '6': ['virtual', 'long']}
    test(
      'vgpu-@0@-rocr@1@'.format(name, rocr),
      launch,
      args: ['--virtual', '--no-hip', '--rocr', rocr, '--', program],
      depends: launch_depends + vgpu_test_kernels,
      suite: suites,
      timeout: 120,
    )
  endforeach
endforeach

# Only ROCr 7 knows every target.
foreach name : ['families', 'fences']
  program = executable(name, name + '.c', link_with: [vgpu_bench_lib, vgpu_scenario_lib], dependencies: [hsa_dep, dl_dep])
  test(
    'vgpu-' + name,
    launch,
    args: ['--virtual', '--no-hip', '--rocr', '7', '--', program],
    depends: launch_depends + vgpu_test_kernels,
    suite: 'virtual',
    timeout: 120,
  )
endforeach

valgrind = find_program('valgrind', required: false)
if valgrind.found()
  test(
    'vgpu-under-valgrind',
    launch,
    args: ['--virtual', '--no-hip', '--', valgrind.full_path(), '-q', '--tool=none', vgpu_programs['queues'], 'a doorbell ends*'],
    depends: launch_depends + vgpu_test_kernels,
    suite: 'virtual',
  )
endif
