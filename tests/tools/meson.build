test('probe', executable('probe_test', 'probe_test.c', dependencies: [tools_common_dep, cmocka_dep]), suite: 'unit')

known_costs = shared_module('known-costs', 'known_costs.c', include_directories: tools_include, dependencies: threads_dep)
tool_test = {
  'env': {'LIBHIP_BUILD': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'},
  'depends': [launch_depends, hip_info, hip_bench, bench_modules, known_costs],
  'timeout': 60,
}
python = find_program('python3')
info_tests = files('test_hip_info.py')
bench_tests = files('test_hip_bench.py')

test('scripts', python, args: files('test_scripts.py'), suite: 'unit', kwargs: tool_test)
test('hip-run', python, args: files('test_hip_run.py'), suite: 'unit', kwargs: tool_test)

test('hip-info without a GPU', python, args: [info_tests, 'NoGpu'], suite: 'unit', kwargs: tool_test)
test('hip-info', python, args: [info_tests, 'Virtual'], suite: 'virtual', kwargs: tool_test)
test('hip-info self-test', launch, args: ['--', hip_info, '--self-test', '--rounds=8'], suite: 'gpu', kwargs: tool_test)

test('hip-bench driver', python, args: [bench_tests, 'Driver'], suite: 'unit', kwargs: tool_test)
test('hip-bench guards', python, args: [bench_tests, 'Guards'], suite: 'virtual', kwargs: tool_test)
test('costs', launch, args: ['--', python.full_path(), bench_tests, 'Counts'], suite: ['gpu', 'unseeded'], priority: 1, kwargs: tool_test)
foreach release : ['5', '6']
  test(
    'costs against stock ' + release,
    launch,
    args: ['--virtual', '--stock', release, '--', python.full_path(), bench_tests, 'AgainstStock'],
    suite: ['virtual', 'long'],
    kwargs: tool_test,
  )
endforeach
test(
  'hip-bench, every row',
  launch,
  args: ['--virtual', '--', hip_bench, '--libhip-only', '--rounds=1'],
  suite: ['virtual', 'long'],
  kwargs: tool_test,
)

subdir('takeover')
