# What libhip sends each family, against the virtual GPU's rules and against AMD's runtime (docs/virtual-gpu.md).
wire_targets = ['gfx90a', 'gfx1030', 'gfx942', 'gfx1100', 'gfx1151', 'gfx1201']
wire_flags = []
foreach target : wire_targets
  wire_flags += '--offload-arch=' + target
endforeach
wire_program = executable('wire', hip_objects.process('program.hip', extra_args: wire_flags), dependencies: example_dep)

foreach target : wire_targets
  test(
    'wire-rules-' + target,
    launch,
    args: ['--rocr', '6', '--strict', '--arch', target, '--', wire_program],
    depends: launch_depends,
    suite: 'virtual',
  )
  test(
    'wire-diff-' + target,
    find_program('diff.py'),
    args: [launch.full_path(), wire_program, '--arch', target],
    depends: launch_depends,
    suite: ['virtual', 'long'],
  )
endforeach

test(
  'wire-tall-grid-gfx1201',
  launch,
  args: ['--rocr', '6', '--arch', 'gfx1201', '--no-execute', '--', wire_program, 'tall', 'grid'],
  depends: launch_depends,
  suite: 'virtual',
)

foreach home : ['auto', 'device']
  test(
    'wire-stores-' + home,
    launch,
    args: ['--strict', '--', wire_program],
    env: {'VGPU_TRAP_STORES': '1', 'LIBHIP_KERNARG': home},
    depends: launch_depends,
    suite: 'virtual',
  )
endforeach
