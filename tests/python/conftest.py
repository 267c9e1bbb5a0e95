import os

import pytest
from support import command

import warptrig


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def spill(tmp_path_factory):
    """A capture that fills several batches."""
    path = tmp_path_factory.mktemp("spill") / "spill.pcap"
    command(f"gen --events 20000 -o {path}")
    return path


@pytest.fixture(scope="session")
def events(spill):
    return warptrig.read(spill)


@pytest.fixture
def data():
    folder = os.environ.get("WARPTRIG_DATA", "")
    if not os.path.isdir(f"{folder}/rich"):
        pytest.skip("WARPTRIG_DATA names no folder of outside data")
    return folder


def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.filterwarnings("error::warptrig.DataWarning"), append=False)


def pytest_terminal_summary(terminalreporter):
    """In cmocka's words, which scripts/test counts."""
    stats = terminalreporter.stats
    for report in stats.get("passed", []):
        terminalreporter.write_line(f"[       OK ] {report.head_line}")
    for report in stats.get("skipped", []):
        terminalreporter.write_line(report.longrepr[2].replace("Skipped", "skipped", 1))
    if failed := len(stats.get("failed", []) + stats.get("error", [])):
        terminalreporter.write_line(f"[  FAILED  ] {failed} test(s)")
