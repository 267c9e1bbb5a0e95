# The system's interpreter comes first, as scripts/test installs NumPy and pytest for that one.
python = find_program('/usr/bin/python3', 'python3', required: false)
python_environment = ['WARPTRIG_LIBRARY=' + libwarptrig.full_path(), 'PYTHONDONTWRITEBYTECODE=1',
                      'PYTHONPATH=' + meson.project_source_root() / 'python']

# The interpreter is not built with a sanitizer, so the library's must be loaded first. The interpreter never
# frees all of its memory; tests/lib looks for our leaks.
sanitizer = get_option('b_sanitize')
if sanitizer.contains('address')
  runtime = cc.get_id() == 'clang' ? 'libclang_rt.asan-@0@.so'.format(host_machine.cpu_family()) : 'libasan.so'
  python_environment += [
    'LD_PRELOAD=' + run_command(cc.cmd_array(), '-print-file-name=' + runtime, check: true).stdout().strip(),
    'LSAN_OPTIONS=detect_leaks=0',
  ]
endif

if python.found() and (sanitizer == 'none' or sanitizer.contains('address'))
  test('python', find_program('env'),
       args: python_environment + [python.full_path(), '-m', 'pytest', '-q', '-p', 'no:cacheprovider',
                                   meson.current_source_dir()],
       env: test_environment, depends: [warptrig, libwarptrig], timeout: 600)
endif
