# What libhip sends each family, against the virtual GPU's rules and against AMD's runtime (docs/virtual-gpu.md).
wire_kernels = static_library('wire-kernels', hip_objects.process('program.hip', extra_args: virtual_target_flags))
wire_program = executable('wire', link_whole: wire_kernels, dependencies: [example_dep, dl_dep])
# For AMD's 7.2, which alone knows gfx950.
wire_program7 = executable('wire-7', link_whole: wire_kernels, link_with: layer_libs['7'], dependencies: [cxx_runtime_dep, dl_dep])

foreach target : virtual_targets
  test(
    'wire-rules-' + target,
    launch,
    args: ['--rocr', '6', '--strict', '--target', target, '--', wire_program],
    depends: launch_depends,
    suite: 'virtual',
  )
  test(
    'wire-diff-' + target,
    find_program('diff.py'),
    args: [launch.full_path(), wire_program, '--target', target],
    depends: [launch_depends, wire_program7],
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
alias_target('wire-programs', wire_program, wire_program7)
