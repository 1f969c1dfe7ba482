subdir('common')
subdir('vgpu')
subdir('checker')
subdir('counters')
subdir('debugger')
subdir('hip-run')
subdir('hip-bench')
subdir('hip-info')
subdir('hip-inspect')

# The manual names a checkout's commands as build/tools/run/hip-run, and so on.
short_folders = []
foreach name : ['run', 'bench', 'info', 'inspect']
  link = ['sh', '-c', 'rm -rf "$1" && ln -s "$2" "$1"', 'sh', '@OUTPUT@', 'hip-' + name]
  short_folders += custom_target('folder-' + name, output: name, command: link, build_by_default: true)
endforeach

# What hip-run needs to run a program from the build tree.
runnable = [hip_run, vgpu_lib, check_lib, check_system_lib, counters_lib, debugger_parts, dropin_libs, short_folders]
alias_target('runnable', runnable)
