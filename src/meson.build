src_include = include_directories('.')

subdir('util')
subdir('codeobj')
