test('mutations-apply', find_program('run.py'), args: '--check-table', suite: 'unit')
