# Only pip comes here. The library goes inside the package, so that the two are of one version.
python = import('python').find_installation(pure: false)
python.install_sources(
  'warptrig/__init__.py', 'warptrig/_events.py', 'warptrig/_finder.py', 'warptrig/_library.py',
  'warptrig/_reader.py', 'warptrig/_settings.py', 'warptrig/py.typed',
  subdir: 'warptrig')
shared_module('warptrig', kwargs: shared_parts, install: true, install_dir: python.get_install_dir() / 'warptrig')
