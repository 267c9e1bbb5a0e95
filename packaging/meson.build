# The man page and the example settings are made from the program, so that they cannot differ from it.
man_page = custom_target(
  'warptrig.1', output: 'warptrig.1', capture: true,
  command: [find_program('make-man-page'), warptrig, get_option('prefix') / get_option('datadir')],
  install: true, install_dir: get_option('mandir') / 'man1')
example_settings = custom_target(
  'warptrig.ini', output: 'warptrig.ini', capture: true,
  command: executable('example-settings', 'example_settings.c', dependencies: [common_dep, model_settings_dep]),
  install: true, install_dir: get_option('datadir') / 'warptrig')
install_data('completion.bash', rename: 'warptrig',
             install_dir: get_option('datadir') / 'bash-completion/completions')

doc_dir = get_option('datadir') / 'doc/warptrig'
install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: doc_dir)
install_subdir('../docs', install_dir: doc_dir)
install_subdir('../examples', install_dir: doc_dir)
