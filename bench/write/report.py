"""Makes the tables and the chart of write speeds in the manual from bench/write/results.json."""

import json
import re
from pathlib import Path

from cases import CASES
from chart import chart
from results import Results
from tables import cases_table, headline_table, settings_table, speeds_table, targets_table

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGES = (ROOT / "README.md", ROOT / "docs/performance.md", ROOT / "bench/README.md")


def generated_files() -> dict[Path, str]:
    results: Results = json.loads((HERE / "results.json").read_text())
    tables = {
        "headline": headline_table(results),
        "targets": targets_table(results),
        "cases": cases_table(results, (name for name in CASES if name in results["cases"])),
        "settings": settings_table(results),
    }
    cephfs: Results = json.loads((HERE / "cephfs.json").read_text())
    tables.update(cephfs=speeds_table(cephfs["cases"]["cephfs"]), cephfs_aims=targets_table(cephfs))
    files = {ROOT / "docs/performance.svg": chart(results)}
    for page in PAGES:
        files[page] = re.sub(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)",
                             lambda found: found[1] + tables[found[2]] + found[3],
                             page.read_text(), flags=re.DOTALL)
    return files


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text)
