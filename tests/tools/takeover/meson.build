# How hip-run takes a program over (docs/tools.md). The tests link the probe in many ways, to stand-ins that they compile.
takeover_programs = [
  executable('probe', 'probe.c', dependencies: dl_dep),
  static_library('probe', 'probe.c', c_args: '-DLINKED'),
  executable('launcher', 'launcher.c'),
]
takeover_test = {
  'env': {'LIBHIP_BUILD': meson.project_build_root(), 'LIBHIP_ROCM6': rocm6_prefix, 'PYTHONDONTWRITEBYTECODE': '1'},
  'depends': [launch_depends, takeover_programs, kpack_binaries],
  'suite': ['virtual', 'takeover'],
  'timeout': 60,
}
foreach group : ['Styles', 'RealInstalls', 'OwnRocm', 'Children', 'OutOfReach']
  test('takeover-' + group.to_lower(), python, args: [files('test_takeover.py'), group], kwargs: takeover_test)
endforeach
test('takeover-targets', python, args: files('test_targets.py'), kwargs: takeover_test)
