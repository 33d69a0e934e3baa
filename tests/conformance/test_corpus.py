"""The corpus is unchanged, both readers pass it, and its runner fails a reader that is wrong."""

import fnmatch
import hashlib
import json
import re
import sys
from pathlib import Path

import pytest

from corpus_cases import CASES
from programs import BUILD, CORPUS, SPEC, call, level_of

HERE = Path(__file__).parent
VERIFIER = [sys.executable, SPEC / "verify.py", "--records"]
# Prints the expected output, after running the statement that it is given.
CHEAT = """
import json, pathlib, sys
case = json.loads(pathlib.Path(sys.argv[2]).with_suffix(".json").read_bytes())
output, code = case.get("output", {"error": case.get("names")}), case["exit"]
exec(sys.argv[1])
print(json.dumps(output))
sys.exit(code)
"""


def conform(*arguments):
    return call(sys.executable, SPEC / "conform.py", *arguments)


def conform_cheat(name, statement, *flags):
    return conform("--only", name, *flags, "--", sys.executable, "-c", CHEAT, statement)


def test_no_file_has_changed():
    listed = dict(line.split()[::-1] for line in (CORPUS / "SHA256SUMS").read_text().splitlines())
    assert listed == {path.name: hashlib.sha256(path.read_bytes()).hexdigest()
                      for path in CORPUS.iterdir() if path.suffix in (".hlog", ".json")}
    assert set(listed) == {name + suffix for name in CASES for suffix in (".hlog", ".json")}


def test_readme_gives_each_file_its_level():
    rows = re.findall(r"^\| (\d) \| .* \| (.*) \|$",
                      (CORPUS / "README.md").read_text().split("## The files")[1], re.M)
    listed = {(name, int(level)) for level, files in rows
              for pattern in re.findall("`(.+?)`", files)
              for name in fnmatch.filter(CASES, pattern) or [pattern]}
    assert listed == {(name, level_of(name)) for name in CASES}


def test_library_passes():
    result = conform("--", BUILD / "read-log")
    assert (result.returncode, result.stdout) == (0, f"{len(CASES)} of {len(CASES)} files passed\n")


@pytest.mark.parametrize("name", ["small", "unclosed", "damaged-block", "refused-feature"])
def test_verifier_answers_as_the_runner_asks(name):
    assert conform("--only", name, "--", *VERIFIER).stdout == "1 of 1 files passed\n"


def test_minimal_reader_of_the_spec_passes_level_1():
    result = conform("--minimal", "--", sys.executable, HERE / "minimal_reader.py")
    assert result.returncode == 0, result.stdout


def test_refusals_above_the_level_are_not_passes():
    result = conform("--minimal", "--", "sh", "-c", "exit 2")
    easy = [name for name in CASES if level_of(name) == 1]
    assert result.returncode == 1
    # Only refused-not-a-log and refused-magic have nothing to name.
    assert f"\n2 of {len(easy)} files passed\n" in result.stdout


@pytest.mark.parametrize("name, statement, complaint", [
    ("small", "code = 3", "the exit code is 3, not 0"),
    ("small", "output = 'text'", "the output is not one JSON object"),
    ("small", "del output['digest']", "digest is missing"),
    ("small", "output['rows'].pop()", "rows has 2 items, not 3"),
    ("small", "output['rows'][1][2] = 2.5", "rows[1][2] is 2.5, not 1.5"),
    ("small", "output['rows'][0][1] = True", "rows[0][1] is true, not 1"),
    ("types", "output['rows'][3][10] = 0.0", "rows[3][10] is 0.0, not -0.0"),
    ("tables-keyed", "output['tables'][1]['rows'][0][1] = 9", "tables[1].rows[0][1] is 9, not -1"),
    ("refused-feature", "output = {}", "the refusal does not name 'time-travel'"),
    ("unclosed", "code = 2", "the exit code is 2, not 4"),
])
def test_runner_names_a_fault(name, statement, complaint):
    result = conform_cheat(name, statement)
    assert (result.returncode, result.stdout) == (1, f"{name}: {complaint}\n0 of 1 files passed\n")


def test_runner_excuses_only_what_its_flags_say():
    assert conform_cheat("small", "del output['digest']", "--without", "digest").returncode == 0
    assert conform_cheat("unclosed", "code = 2", "--minimal").returncode == 0
    assert conform_cheat("compressed-fast", "code = 2", "--minimal").returncode == 0
    assert conform_cheat("tables-keyed", "code = 2", "--minimal").returncode == 0
    assert conform_cheat("refused-frame", "output = {}", "--minimal").returncode == 0
    assert conform_cheat("small", "del output['digest']", "--minimal").returncode == 0
    assert conform_cheat("small", "output['digest'] = ''", "--minimal").returncode == 1
    assert conform_cheat("small", "del output['digest']", "--level", "2").returncode == 1
    assert conform_cheat("tables-keyed", "code = 2", "--level", "2").returncode == 1
    assert conform_cheat("damaged-slot-checksum", "code = 0", "--minimal").returncode == 1
    assert conform_cheat("small", "code = 2", "--minimal").returncode == 1
    assert conform_cheat("refused-feature", "output = {}", "--minimal").returncode == 1


def test_runner_ends_a_reader_that_hangs():
    result = conform_cheat("small", "import time; time.sleep(60)", "--timeout", "0.1")
    assert result.returncode == 1 and "no answer within 0.1 s" in result.stdout


def test_verifier_leaves_out_the_records_unless_asked():
    result = call(*VERIFIER[:-1], CORPUS / "small.hlog")
    output = json.loads(result.stdout)
    assert (result.returncode, output["records"], "rows" in output) == (0, 3, False)


def test_verifier_names_a_missing_file(tmp_path):
    result = call(*VERIFIER, tmp_path / "absent.hlog")
    assert result.returncode == 2 and "absent.hlog" in result.stderr
