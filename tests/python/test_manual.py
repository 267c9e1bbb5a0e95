"""What the manual shows."""

import re

from support import SOURCE, command, python

import warptrig


def test_the_pages_blocks_run():
    command("gen -o spill.pcap --events 2000")
    blocks = re.findall(r"```python\n(.*?)```", (SOURCE / "docs/python.md").read_text(), re.DOTALL)
    assert len(python("-c", "".join(blocks)).splitlines()) > 3


def test_the_example_counts_the_commands_rings(spill):
    counts = re.search(r'"events": (\d+).*"rings": (\d+)', command(f"rings {spill} --json")).groups()
    out = python(SOURCE / "examples/rings.py", spill)
    assert out.startswith("%s events have %s rings" % counts) and "\npion: " in out


def test_the_module_has_the_commands_version():
    assert command("--version").split()[1] == warptrig.__version__
