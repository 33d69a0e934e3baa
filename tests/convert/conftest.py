import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    """Each test names its files relative to a folder of its own."""
    monkeypatch.chdir(tmp_path)
