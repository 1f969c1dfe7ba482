llvm_mc = find_program('llvm-mc-19', required: get_option('test_require_all'))
isa_describe = executable('isa-describe', 'describe.c', dependencies: vgpu_isa_dep)
foreach target : llvm_mc.found() ? ['gfx90a', 'gfx1030'] : []
  test('isa-decoder-' + target, find_program('decoder.py'), args: [isa_describe, llvm_mc.full_path(), target], suite: 'unit')
endforeach
