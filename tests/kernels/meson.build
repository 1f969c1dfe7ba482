# Kernels checked against the CPU (docs/kernel-language.md). Those built by hipcc link the system's library.
stock_libdirs = {'5': stock5_libdir, '6': rocm6_prefix / 'lib'}
# On 5.2.3, one of two streams that print at once sometimes waits for ever, while its listener polls. The cause is unknown.
not_on_stock = {'5': '@(libhip_*|printf_many_threads)', '6': 'libhip_*'}
kernel_harness = static_library('kernel-harness', 'compare.c', link_whole: harness_lib)
kernel_deps = [declare_dependency(link_with: kernel_harness), harness_libraries, cxx_runtime_dep, dl_dep]

# Each has its source, its flags, and whether hipcc builds it.
kernel_programs = {
  'language': ['language.hip', [], false],
  'program-2016': ['program_2016.hip', ['-O0'], false],
  'services': ['services.hip', [], false],
  'printf-buffered': ['printing.hip', ['-mprintf-kind=buffered'], false],
  'ordinary-O0': ['ordinary.hip', ['-O0'], have_hipcc],
  'ordinary-O3': ['ordinary.hip', ['-O3'], have_hipcc],
}
if have_hipcc
  kernel_programs += {'services-hipcc': ['services.hip', [], true], 'grid-sync-hipcc': ['grid_sync.hip', example_flags, true]}
endif

kernel_commands = {}
foreach name, settings : kernel_programs
  by_hipcc = settings[2]
  program = executable(
    name,
    (by_hipcc ? hipcc_objects : hip_objects).process(settings[0], extra_args: settings[1]),
    dependencies: [kernel_deps, by_hipcc ? amd_runtime_dep : example_dep],
  )
  kernel_commands += {name: [program]}
  on_libhip = ['--', program, '--library-in', dropin_dir]
  test(f'kernels-@name@', launch, args: on_libhip, depends: launch_depends, suite: 'gpu')
  test(f'kernels-@name@-portable', launch, args: ['--virtual', on_libhip], env: ['VGPU_AVX2=0'], depends: launch_depends, suite: 'virtual')
  test(
    f'kernels-@name@-control',
    launch,
    args: ['--virtual', '--no-execute', on_libhip, '--control'],
    depends: launch_depends,
    suite: 'virtual',
  )
  stock = by_hipcc ? hipcc_soname : '6'
  test(
    f'kernels-@name@-stock',
    launch,
    args: ['--virtual', '--stock', stock, '--', program, '--library-in', stock_libdirs[stock], '--except', not_on_stock[stock]],
    depends: launch_depends,
    suite: name.startswith('ordinary') ? 'virtual' : ['virtual', 'long'],
  )
endforeach

# These run on libhip alone. The host's half of `numbers` is long and its speed does not matter.
exact_programs = {
  'numbers': ['-Xarch_host', '-O0'],
  'collectives': ['-Xclang', '-enable-noundef-analysis'],
  'textures': [],
}
foreach name, flags : exact_programs
  program = executable(name, hip_objects.process(name + '.hip', extra_args: flags), dependencies: [kernel_deps, example_dep])
  test(f'kernels-@name@', launch, args: ['--', program, '--library-in', dropin_dir], depends: launch_depends, suite: 'gpu')
  control = ['--virtual', '--no-execute', '--', program, '--control']
  test(f'kernels-@name@-control', launch, args: control, depends: launch_depends, suite: 'virtual')
  if name == 'collectives'
    two_grids = ['--virtual', '--gpus', '2', '--', program, 'multi_grid_sync']
    test('kernels-two-grids', launch, args: two_grids, depends: launch_depends, suite: 'virtual')
  endif
endforeach

failing = executable('failing', hip_objects.process('failing.hip'), dependencies: example_dep)
test('kernels-stop', find_program('stops'), args: [launch.full_path(), '--virtual', '--', failing], depends: launch_depends, suite: 'virtual')

# Each has its flags, and the release of AMD's runtime to run it on too. 6.3.3 takes no generic target.
kernel_variants = {
  'gfx90a-O0': ['gfx90a', ['--offload-arch=gfx90a', '-O0'], '6'],
  'gfx90a-v4': ['gfx90a', ['--offload-arch=gfx90a', '-mcode-object-version=4'], '6'],
  'wave32': ['gfx1030', ['--offload-arch=gfx1030'], '6'],
  'wave64': ['gfx1030', ['--offload-arch=gfx1030', '-mwavefrontsize64'], '6'],
  'generic': ['gfx1030', ['--offload-arch=gfx10-3-generic', '-mcode-object-version=6', '-Wno-error'], 'none'],
}
kernel_builds = {}
foreach source : ['ordinary', 'language', 'services']
  foreach name, settings : kernel_variants
    kernel_builds += {
      f'@source@-@name@': [
        settings[0],
        settings[2],
        kernel_harness,
        layer_libs['6'],
        hipcxx.full_path(),
        hipcxx_flags,
        settings[1],
        files(source + '.hip'),
      ],
    }
  endforeach
endforeach
foreach build : [['collectives', 'wave32'], ['collectives', 'wave64'], ['numbers', 'wave32'], ['textures', 'wave32'], ['textures', 'gfx90a-O0']]
  kernel_builds += {
    '-'.join(build): [
      kernel_variants[build[1]][0],
      'none',
      kernel_harness,
      layer_libs['6'],
      hipcxx.full_path(),
      hipcxx_flags,
      exact_programs[build[0]],
      kernel_variants[build[1]][1],
      files(build[0] + '.hip'),
    ],
  }
endforeach
# The named roundings hold under -ffast-math too. Its promises of no infinity, NaN or -0 are taken back for the edges.
kernel_builds += {
  'fast-math': [
    'gfx90a',
    'none',
    kernel_harness,
    layer_libs['6'],
    hipcxx.full_path(),
    hipcxx_flags,
    exact_programs['numbers'],
    ['-Xarch_device', '-ffast-math', '-Xarch_device', '-fno-finite-math-only', '-Xarch_device', '-fsigned-zeros'],
    '--offload-arch=gfx90a',
    files('fast_math.hip'),
  ],
}
# AMD's headers refuse wave64 on gfx10.
foreach build : have_hipcc ? [['ordinary', '-O0'], ['ordinary', '-O3'], ['services', '-O3']] : []
  kernel_builds += {
    '@0@-wave32-hipcc@1@'.format(build[0], build[1]): [
      'gfx1030',
      hipcc_soname,
      kernel_harness,
      '-lamdhip64',
      hipcc.full_path(),
      hip_common_flags,
      '--offload-arch=gfx1030',
      build[1],
      files(build[0] + '.hip'),
    ],
  }
endforeach
foreach name, arguments : kernel_builds
  test(
    'kernels-' + name,
    find_program('build-and-launch'),
    args: [launch.full_path(), arguments],
    env: {'LIBHIP_DIR': dropin_dir, 'STOCK_DIR': stock_libdirs.get(arguments[1], ''), 'NOT_ON_STOCK': not_on_stock.get(arguments[1], '')},
    depends: launch_depends,
    suite: ['virtual', 'long'],
    timeout: 120,
  )
endforeach

habits = [hipcxx_flags, '--offload-arch=gfx90a', '--cuda-device-only', '-fsyntax-only', files('habits.hip')]
test('headers-habits', hipcxx, args: habits, suite: 'unit')
foreach check : ['names', 'calls', 'hosts', 'alone', 'atomic', 'bare', 'fast', 'refuse']
  arguments = [files('headers.py'), check, hip7_root / 'include', hipcxx.full_path(), hipflags]
  test('headers-' + check, python, args: arguments, env: abi_env, suite: ['unit', 'long'], timeout: 120)
endforeach
