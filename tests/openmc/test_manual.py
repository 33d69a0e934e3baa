"""The code of docs/openmc.md."""

import numpy as np
import pytest

from pages import ROOT, blocks


def test_the_manual_leads_from_a_model_to_a_second_stage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HLOG_OPENMC_SURFACES", "HLOG_OPENMC_CELLS"):
        monkeypatch.setenv(name, "all")  # So that the page's values do not outlive the test.
    names = {}
    for block in blocks(ROOT / "docs/openmc.md", "python"):
        exec(block, names)
    whole, staged = names["flux"], names["staged"]
    assert names["from_log"].per_history == pytest.approx(whole.mean.ravel(), rel=1e-10)
    assert abs(staged.mean - whole.mean)[2] < 3 * np.hypot(staged.std_dev, whole.std_dev)[2]
