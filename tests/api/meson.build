# The conformance suite (docs/conformance.md). It builds for both platforms.
conformance_cases = files(
  'array.c',
  'blocked.c',
  'box.c',
  'capture.c',
  'context.c',
  'cooperative.c',
  'copy.c',
  'device.c',
  'environment.c',
  'error.c',
  'event.c',
  'fault.c',
  'function.c',
  'graph.c',
  'graph_exec.c',
  'graph_full_device.c',
  'graph_memory.c',
  'graph_nodes.c',
  'ipc.c',
  'large.c',
  'launch.c',
  'managed.c',
  'memory.c',
  'model.c',
  'module.c',
  'peer.c',
  'pool.c',
  'process.c',
  'random.c',
  'random_calls.c',
  'stream.c',
  'symbol.c',
  'virtual_memory.c',
  'visibility.c',
)
conformance_amd_cases = files(
  'amd.c',
  'amd_answers.c',
  'amd_memory.c',
  'unit_masks.c',
)
conformance_kernels = files(
  'kernels.hip',
  'texture.hip',
)

conformance_support = files(
  'support/child.c',
  'support/differences.c',
  'support/fixtures.c',
  'support/hip_checks.c',
  'support/main.c',
  'support/runtime.c',
)
conformance_args = ['-O0', '-DDIFFERENCES_FOLDER="@0@"'.format(meson.current_source_dir() / 'differences')]

# Each image is built with these flags. No machine that runs the suite has the foreign GPU.
if nvidia
  image_command = [nvcc, nvcc_flags]
  image_flags = {
    'module.bundle': ['-fatbin', nvcc_target_flags],
    'features.bundle': ['-fatbin', nvcc_target_flags],
    'module.ptx': ['-ptx'],
    'foreign.bundle': ['-fatbin', '-gencode=arch=compute_110,code=sm_110'],
  }
else
  # AMD's 5.2.3 launches nothing newer.
  conformance_kernel_flags = ['-mcode-object-version=4']
  conformance_targets = gpu_target_flags + virtual_target_flags
  image_command = [hipcxx, hipcxx_flags, conformance_kernel_flags, '--cuda-device-only']
  image_flags = {'module.bundle': conformance_targets, 'features.bundle': conformance_targets, 'foreign.bundle': ['--offload-arch=gfx700']}
endif
conformance_images = []
foreach name, flags : image_flags
  conformance_images += custom_target(
    input: name.startswith('features') ? 'features.hip' : 'module.hip',
    output: name,
    command: [image_command, flags, '@INPUT@', '-o', '@OUTPUT@'],
    depends: nvidia ? nvidia_headers : [],
    build_by_default: true,
  )
endforeach

if nvidia
  conformance = executable(
    'hip-conformance',
    'support/start.c',
    conformance_support,
    conformance_cases,
    '../nvidia/cases.c',
    hip_objects.process(conformance_kernels),
    c_args: conformance_args,
    dependencies: [hip_dep, harness_dep, cxx_runtime_dep, dl_dep],
  )
  test('conformance', conformance, args: ['--expect', 'cuda', '--large'], suite: 'gpu', is_parallel: false, timeout: 600)
  subdir_done()
endif

# Bound lazily to whichever runtime the program links, so that a function which an old one lacks stops nothing.
conformance_lib = shared_library(
  'hip-conformance',
  conformance_support,
  conformance_cases,
  conformance_amd_cases,
  hip_objects.process(conformance_kernels, extra_args: conformance_kernel_flags + virtual_target_flags),
  c_args: conformance_args,
  link_args: '-Wl,-z,lazy',
  include_directories: hip_include,
  dependencies: [harness_dep, cxx_runtime_dep, dl_dep],
  override_options: 'b_lundef=false',
)
if not is_variable('layer_libs')
  subdir_done()
endif

# The run path is DT_RUNPATH, so LD_LIBRARY_PATH can put AMD's library in the place of ours.
conformance_programs = {}
foreach layer, suffix : {'libhip': '', '5': '-5', '6': '-6', '7': '-7'}
  conformance_programs += {
    layer: executable(
      'hip-conformance' + suffix,
      'support/start.c',
      layer == '5' ? files('support/abi5.c') : [],
      include_directories: hip_include,
      link_with: [conformance_lib, layer_libs[layer]],
      link_args: ['-Wl,--allow-shlib-undefined', '-Wl,--enable-new-dtags'],
      dependencies: dl_dep,
      override_options: 'b_asneeded=false',
    ),
  }
endforeach
conformance_depends = []
foreach layer, program : conformance_programs
  conformance_depends += program
endforeach
conformance_depends += conformance_images + launch_depends
alias_target('conformance', conformance_depends)
alias_target('conformance-alone', conformance_programs['libhip'], conformance_images)

# name: the launcher's flags, the soname, the suite's own flags, Meson's suites
conformance_runs = {
  'conformance': [[], 'libhip', ['--expect', 'libhip'], ['gpu', 'conformance']],
  'conformance-two-gpus': [['--gpus', '2'], 'libhip', ['--expect', 'libhip', '--two-gpus'], ['virtual', 'conformance']],
  'conformance-large': [[], 'libhip', ['--large', 'large.c'], ['gpu', 'long']],
  'conformance-abi5': [['--gpus', '2'], '5', ['--expect', 'libhip5'], ['virtual', 'conformance']],
  'conformance-abi6': [['--gpus', '2'], '6', ['--expect', 'libhip6'], ['virtual', 'conformance']],
  'conformance-stock5': [['--gpus', '2', '--stock', '5'], '5', ['--expect', 'stock5'], ['virtual', 'long']],
  'conformance-stock6': [['--gpus', '2', '--stock', '6'], '6', ['--expect', 'stock6'], ['virtual', 'long']],
  'conformance-rocr7': [['--virtual', '--gpus', '2', '--rocr', '7'], 'libhip', ['--expect', 'libhip'], ['virtual', 'long']],
}
foreach target : ['gfx1100', 'gfx1201']
  images = ['--target', target, '--no-execute']
  conformance_runs += {
    'conformance-images-' + target: [images, 'libhip', ['volumes_and_layers_*'], ['virtual']],
    'conformance-rocr7-images-' + target: [[images, '--rocr', '7'], 'libhip', ['volumes_and_layers_*'], ['virtual', 'long']],
  }
endforeach
foreach target : ['gfx942', 'gfx950', 'gfx1100', 'gfx1151', 'gfx1201']
  conformance_runs += {'conformance-' + target: [['--target', target], 'libhip', ['--expect', 'libhip'], ['virtual', 'long']]}
endforeach
foreach name, run : conformance_runs
  test(
    name,
    launch,
    args: [run[0], '--', conformance_programs[run[1]], run[2]],
    depends: conformance_depends,
    env: {'VGPU_VRAM': '5G'},
    suite: run[3],
    priority: 1,
    timeout: 200,
  )
endforeach
test(
  'conformance-notices-hollow-functions',
  launch,
  args: ['--gpus', '2', '--', files('hollow.py'), conformance_programs['libhip'], cc.cmd_array()],
  depends: conformance_depends,
  suite: ['virtual', 'long'],
  timeout: 300,
)
