tests += {
  'base': files('test_base.c'),
  'kinematics': files('test_kinematics.c'),
  'settings': files('test_settings.c'),
}
