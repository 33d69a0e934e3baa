"""Makes the tables and the chart of docs/performance.md from bench/write/results.json."""

import json
import re
from pathlib import Path

from cases import CASES
from chart import chart
from results import Results
from tables import cases_table, settings_table, targets_table

HERE = Path(__file__).resolve().parent
DOCS = HERE.parents[1] / "docs"


def generated_files() -> dict[Path, str]:
    results: Results = json.loads((HERE / "results.json").read_text())
    tables = {
        "targets": targets_table(results),
        "cases": cases_table(results, CASES),
        "settings": settings_table(results),
    }
    page = re.sub(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)",
                  lambda found: found[1] + tables[found[2]] + found[3],
                  (DOCS / "performance.md").read_text(), flags=re.DOTALL)
    return {DOCS / "performance.md": page, DOCS / "performance.svg": chart(results)}


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text)
