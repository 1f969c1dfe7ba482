hip_include = include_directories('.')
subdir('flags')
