# A GPU's arithmetic is not contracted behind its back, sets no errno and raises nothing; the last two let loops over
# lanes vectorize. Full debug information would double the time that the generated loops take to compile.
isa_args = ['-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math', '-ftree-vectorize']
isa_args += cc.get_supported_arguments('-fvect-cost-model=dynamic', '-Wno-pass-failed')
# gcc would copy and clear small blocks with the processor's string instructions, which are slow to start.
isa_args += cc.get_supported_arguments('-mstringop-strategy=libcall')
isa_lane_args = isa_args + (get_option('debug') ? ['-g1'] : [])

isa_lane_args += cc.get_supported_arguments('-fpeel-loops')

isa_backends = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  isa_avx2 = ['-mavx2', '-mfma', '-mf16c', '-mbmi', '-mbmi2']
  isa_avx512 = ['-mavx512f', '-mavx512bw', '-mavx512cd', '-mavx512dq', '-mavx512vl', '-mprefer-vector-width=512']
  isa_backends += {'avx2': isa_avx2, 'avx512': isa_avx2 + isa_avx512}
endif

isa_lane_objects = []
foreach backend, flags : isa_backends
  is_quick = backend != 'portable'
  parts = {'lanes': [files('lanes/alu.c', 'lanes/kernels.c', 'lanes/matrix.c', 'lanes/products.c'), []]}
  if is_quick
    parts += {
      'handlers': [files('quick/access.c', 'quick/halves.c'), []],
      # quick/passage.c says why these leave the vector registers as they are.
      'passages': [
        files('quick/formulas.c', 'quick/move.c', 'quick/passage.c', 'quick/permute.c', 'quick/transfer.c', 'quick/vector.c'),
        ['-mno-vzeroupper'],
      ],
    }
  endif
  foreach name, part : parts
    isa_lane_objects += static_library(
      f'vgpu_isa_@name@_@backend@',
      part[0],
      c_args: [isa_lane_args, flags, part[1], '-DLANES_BACKEND=' + backend, '-DHAS_QUICK_HANDLERS=@0@'.format(is_quick.to_int())],
      gnu_symbol_visibility: 'hidden',
      pic: true,
    ).extract_all_objects(recursive: false)
  endforeach
endforeach

vgpu_isa_library = static_library(
  'vgpu_isa',
  files(
    'code.c',
    'control.c',
    'conversion.c',
    'cross_lane.c',
    'decode.c',
    'decode_image.c',
    'decode_matrix.c',
    'decode_memory.c',
    'decode_vector.c',
    'decoder.c',
    'dispatch.c',
    'element.c',
    'fault.c',
    'group.c',
    'memory/atomic.c',
    'memory/buffer.c',
    'memory/flat.c',
    'memory/format.c',
    'memory/image.c',
    'memory/lds.c',
    'memory/opcodes.c',
    'memory/sampler.c',
    'memory/scalar_memory.c',
    'memory/scratch.c',
    'memory/transfer.c',
    'memory/transpose.c',
    'run.c',
    'scalar.c',
    'slow_math.c',
    'spin/describe.c',
    'spin/flow.c',
    'spin/search.c',
    'spin/words.c',
    'target.c',
    'waits.c',
    'watch/access.c',
    'watch/pointers.c',
    'watch/probe.c',
    'watch/role.c',
    'watch/step.c',
    'watch/undefined.c',
    'watch/view.c',
  ),
  objects: isa_lane_objects,
  c_args: isa_args,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

vgpu_isa_dep = declare_dependency(
  link_with: vgpu_isa_library,
  include_directories: include_directories('..'),
  dependencies: [m_dep, threads_dep],
)
