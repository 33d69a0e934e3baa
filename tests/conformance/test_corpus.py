"""The corpus is unchanged, both readers pass it, and its runner fails a reader that is wrong."""

import hashlib
import json
import sys

import pytest

from corpus_cases import CASES
from programs import BUILD, CORPUS, SPEC, call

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


@pytest.mark.parametrize("reader", [VERIFIER, [BUILD / "read-log"]], ids=["verifier", "library"])
def test_reader_passes(reader):
    result = conform("--", *reader)
    assert result.stdout == f"{len(CASES)} of {len(CASES)} files passed\n"
    assert result.returncode == 0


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
