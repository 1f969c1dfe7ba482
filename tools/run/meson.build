hip_run = executable('hip-run', 'main.c', dependencies: tools_common_dep, install: true)
install_man('hip-run.1')
