test('mutations-apply', find_program('run.py'), args: '--check-table', suite: 'unit')
alias_target('mutations', conformance_depends, wire_program, wire_program7, kernel_commands.get('grid-sync-hipcc', []))
