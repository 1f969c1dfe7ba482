llvm_mc = find_program('llvm-mc-19', required: get_option('test_require_all'))
# Only an LLVM after 19 knows gfx950, so these tests exist only where one is installed.
newer_llvm_mc = find_program('llvm-mc-22', required: false)

isa_describe = executable('isa-describe', 'describe.c', dependencies: [vgpu_isa_dep, json_dep])
isa_decoder_runs = {}
foreach target : llvm_mc.found() ? ['gfx90a', 'gfx942', 'gfx1030', 'gfx1100', 'gfx1151', 'gfx1201'] : []
  isa_decoder_runs += {target: [llvm_mc.full_path(), target, target in ['gfx90a', 'gfx1030'] ? 'unit' : ['unit', 'long']]}
endforeach
foreach target : newer_llvm_mc.found() ? ['gfx950', 'gfx1151', 'gfx1201'] : []
  isa_decoder_runs += {'newer-' + target: [newer_llvm_mc.full_path(), target, ['unit', 'long']]}
endforeach
foreach name, run : isa_decoder_runs
  test('isa-decoder-' + name, find_program('decoder.py'), args: [isa_describe, run[0], run[1]], env: {'PYTHONDONTWRITEBYTECODE': '1'}, suite: run[2])
endforeach

isa_bench = shared_module('isa-bench', 'bench.c', dependencies: vgpu_isa_dep)
foreach subject : llvm_mc.found() ? ['instructions', 'conversions', 'products'] : []
  foreach name, avx2 : {'': '1', '-portable': '0'}
    test(
      f'isa-@subject@@name@',
      find_program(f'test_@subject@.py'),
      env: {'ISA_BENCH': isa_bench.full_path(), 'LLVM_MC': llvm_mc.full_path(), 'VGPU_AVX2': avx2, 'PYTHONDONTWRITEBYTECODE': '1'},
      depends: isa_bench,
      suite: name == '' ? 'unit' : ['unit', 'long'],
    )
  endforeach
endforeach

if llvm_mc.found()
  isa_quick_env = {'ISA_BENCH': isa_bench.full_path(), 'LLVM_MC': llvm_mc.full_path(), 'PYTHONDONTWRITEBYTECODE': '1'}
  test('isa-quick', find_program('test_quick.py'), env: isa_quick_env, depends: isa_bench, suite: ['unit', 'long'], timeout: 60)
  test('isa-passages', find_program('test_passages.py'), env: isa_quick_env, depends: isa_bench, suite: 'unit', timeout: 60)
endif

isa_families = executable(
  'isa-families',
  custom_target(
    input: 'families.hip',
    output: 'families.o',
    depfile: 'families.d',
    command: [
      [hipcxx, hipcxx_flags, '--offload-arch=gfx90a', '--offload-arch=gfx1030'],
      ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    ],
  ),
  dependencies: [kernel_deps, example_dep],
  link_language: 'c',
)
foreach target, others : {'gfx90a': 'gfx1030_*', 'gfx1030': '@(gfx90a|mfma)_*'}
  foreach name, flags : {'': [[], []], '-portable': [[], []], '-control': [['--no-execute'], ['--control']]}
    test(
      f'isa-families-@target@@name@',
      launch,
      args: ['--virtual', '--arch', target, flags[0], '--', isa_families, '--except', others, flags[1]],
      env: name == '-portable' ? ['VGPU_AVX2=0'] : [],
      depends: launch_depends,
      suite: 'virtual',
    )
  endforeach
endforeach

isa_waves = executable('isa-waves', hip_objects.process('waves.hip'), dependencies: [kernel_deps, example_dep])
test('isa-waves', launch, args: ['--virtual', '--', isa_waves], depends: launch_depends, suite: 'virtual')
isa_wave_order = executable('isa-wave-order', hip_objects.process('wave_order.hip'), dependencies: example_dep)
test('isa-seeds', find_program('seeds'), args: [launch.full_path(), isa_wave_order], depends: launch_depends, suite: 'virtual')

# The kernel tests on the later targets. Each has its target, its flags, and the release of AMD's runtime to run it on too.
# clang 19 and ROCr 6 do not know gfx950, so it passes for gfx942, whose code it runs.
isa_generic_flags = ['-mcode-object-version=6', '-Wno-error']
isa_kernel_variants = {
  'gfx942-preloaded': ['gfx942', ['--offload-arch=gfx942', '-mllvm', '-amdgpu-kernarg-preload-count=16'], '6'],
  'gfx950-as-gfx942': ['gfx950', ['--offload-arch=gfx942'], 'none'],
  'gfx11-generic': ['gfx1100', ['--offload-arch=gfx11-generic', isa_generic_flags], 'none'],
  'gfx1151-wave64': ['gfx1151', ['--offload-arch=gfx1151', '-mwavefrontsize64'], '6'],
  'gfx1201': ['gfx1201', ['--offload-arch=gfx1201'], '6'],
  'gfx12-generic-O0': ['gfx1201', ['--offload-arch=gfx12-generic', isa_generic_flags, '-O0'], 'none'],
}
if hipcxx.version().version_compare('>= 20')
  isa_kernel_variants += {'gfx9-4-generic': ['gfx942', ['--offload-arch=gfx9-4-generic', isa_generic_flags], 'none']}
endif
isa_kernel_env = {'LIBHIP_TEST_ROCR': '6', 'LIBHIP_DIR': dropin_dir, 'STOCK_DIR': stock_libdirs['6'], 'NOT_ON_STOCK': not_on_stock['6']}
foreach name, variant : isa_kernel_variants
  test(
    'isa-kernels-' + name,
    find_program('../kernels/build-and-launch'),
    args: [
      [launch.full_path(), variant[0], variant[2], kernel_harness, layer_libs['6']],
      [hipcxx.full_path(), hipcxx_flags, variant[1], files('kernels.hip')],
    ],
    env: isa_kernel_env + (variant[0] == 'gfx950' ? {'HSA_OVERRIDE_GFX_VERSION': '9.4.2'} : {}),
    depends: launch_depends,
    suite: ['virtual', 'long'],
    timeout: 120,
  )
endforeach
