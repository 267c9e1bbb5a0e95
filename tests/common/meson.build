tests += {
  'base': files('test_base.c'),
  'cells': files('test_cells.c'),
  'input': files('test_input.c'),
  'kinematics': files('test_kinematics.c'),
  'settings': files('test_settings.c'),
}
