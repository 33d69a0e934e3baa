"""Shows that a reader which ignores a rule of the spec fails some file of the corpus.

It makes mutants of the verifier: each part of each check is dropped in turn, each condition is
made always true and always false, and each statement that only has an effect is left out.
mutants.py adds those that take another expression, and says why some cannot fail.

usage: python3 tests/conformance/mutate.py
"""

import ast
import collections
import functools
import json
import resource
import signal
import sys
import time
import types
from pathlib import Path

from mutants import EXCUSED, MISREADINGS

SPEC = Path(__file__).resolve().parents[2] / "spec"
sys.path.insert(0, str(SPEC))

from conform import CORPUS, faults  # noqa: E402

# Each imports only those before it.
MODULES = "encoding schema header frames id_list summary compression block log report".split()
SOURCES = {name: (SPEC / "verifier" / f"{name}.py").read_text() for name in MODULES}
EXPECTED = {case.stem: json.loads(case.read_bytes()) for case in sorted(CORPUS.glob("*.json"))}


class Switches:
    """Every condition passes through here, so that one compilation serves all mutants."""

    def __init__(self):
        self.mutant = None  # The label of a condition, and the value that it is given.
        self.changed = set()  # The mutants that would have made a difference so far.

    def __call__(self, label, value):
        if self.mutant is None:
            self.changed.add((label, not value))
        elif self.mutant[0] == label:
            return self.mutant[1]
        return value


def parts(node):
    """A comparison as a list of simpler ones that must all hold."""
    sides = [node.left, *node.comparators]
    if isinstance(node.ops[0], ast.Eq) and all(isinstance(side, ast.Tuple) for side in sides):
        return [ast.Compare(a, [ast.Eq()], [b]) for a, b in zip(sides[0].elts, sides[1].elts)]
    return [ast.Compare(a, [op], [b]) for a, op, b in zip(sides, node.ops, sides[1:])]


class Instrument(ast.NodeTransformer):
    """Puts the switches into a module, and lists their mutants."""

    def __init__(self, module):
        self.place, self.mutants, self.uses = [module], [], collections.Counter()

    def switch(self, node, text, values):
        label = f"{'.'.join(self.place)}: {text}"
        self.uses[label] += 1
        if self.uses[label] > 1:
            label += f" #{self.uses[label]}"
        self.mutants += [(label, value) for value in values]
        return ast.Call(ast.Name("switch", ast.Load()), [ast.Constant(label), node], [])

    def condition(self, node, values):
        text = ast.unparse(node)
        if isinstance(node, ast.Compare) and len(parts(node)) > 1:
            node = ast.BoolOp(ast.And(), parts(node))
        if isinstance(node, ast.BoolOp):
            # An alternative in a check is a rule too: something that a reader must allow.
            values = {*values, False} if isinstance(node.op, ast.Or) else values
            return ast.BoolOp(node.op, [self.condition(part, values) for part in node.values])
        if text.startswith("all(") and isinstance(node.args[0], ast.GeneratorExp):
            node.args[0].elt = self.condition(node.args[0].elt, values)
            return node
        return self.switch(self.visit(node), text, sorted(values))

    def visit_FunctionDef(self, node):
        self.place.append(node.name)
        self.generic_visit(node)
        self.place.pop()
        return node

    visit_ClassDef = visit_FunctionDef

    def visit_If(self, node):
        test, node.test = node.test, ast.Constant(None)
        self.generic_visit(node)
        node.test = self.condition(test, {False, True})
        return node

    visit_IfExp = visit_If

    def visit_comprehension(self, node):
        node.ifs = [self.condition(test, {True}) for test in node.ifs]
        return node

    def visit_Return(self, node):
        if isinstance(node.value, ast.Call) and ast.unparse(node.value.func) in ("all", "any"):
            generator = node.value.args[0]
            generator.elt = self.condition(generator.elt, {True})
            return node
        return self.generic_visit(node)

    def visit_Expr(self, node):
        if not isinstance(node.value, ast.Call):
            return self.generic_visit(node)
        if ast.unparse(node.value.func) != "require":
            return self.optional(node, ast.unparse(node.value.func))
        node.value.args[0] = self.condition(node.value.args[0], {True})
        return node

    def visit_AugAssign(self, node):
        return self.optional(node, ast.unparse(node))

    def optional(self, statement, text):
        test = self.switch(ast.Constant(True), text, [False])
        return ast.If(test, [self.generic_visit(statement)], [])


@functools.cache
def compiled(source):
    return compile(source, "verifier", "exec")


def load(codes, **names):
    """The module `report` of a verifier that is made of `codes`."""
    sys.modules["mutant"] = types.ModuleType("mutant")
    for name in MODULES:
        module = sys.modules[f"mutant.{name}"] = types.ModuleType(f"mutant.{name}")
        vars(module).update(names, __package__="mutant")
        exec(codes[name], vars(module))
    return module


def time_out(*_):
    raise RuntimeError("the mutant hangs")


def fails(report, name):
    """A reader that crashes, hangs or runs out of memory fails too."""
    signal.setitimer(signal.ITIMER_VIRTUAL, 3)
    try:
        found = report.verify(CORPUS / f"{name}.hlog", with_records=True)
    except Exception:
        return True
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    code = report.EXIT_CODES[found["state"]]
    return bool(faults(EXPECTED[name], code, found.get("error", "").encode(), found))


def mechanical_mutants():
    """Whether each fails some file, by its name."""
    switch, codes, mutants = Switches(), {}, []
    for name, source in SOURCES.items():
        instrument = Instrument(name)
        codes[name] = compiled(ast.fix_missing_locations(instrument.visit(ast.parse(source))))
        mutants += instrument.mutants
    report = load(codes, switch=switch)

    # A mutant need only be tried on the files in which it changes a value, the quickest first.
    files = collections.defaultdict(list)
    for name in EXPECTED:
        switch.changed, start = set(), time.process_time()
        assert not fails(report, name), f"the verifier itself fails {name}"
        for mutant in switch.changed:
            files[mutant].append((time.process_time() - start, name))
    for switch.mutant in mutants:
        yield ("{} -> {}".format(*switch.mutant),
               any(fails(report, name) for _, name in sorted(files[switch.mutant])))


def misreadings():
    for rule, file, module, old, new in MISREADINGS:
        assert SOURCES[module].count(old) == 1, f"{module}.py does not have {old!r} once"
        sources = SOURCES | {module: SOURCES[module].replace(old, new)}
        report = load({name: compiled(source) for name, source in sources.items()})
        assert not all(fails(report, name) for name in EXPECTED), f"{rule!r} reads no file at all"
        yield rule, fails(report, file)


def main():
    resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
    signal.signal(signal.SIGVTALRM, time_out)
    failed = dict([*mechanical_mutants(), *misreadings()])
    survivors = {name for name in failed if not failed[name]}
    excused = {name for names in EXCUSED.values() for name in names}
    for name in sorted(survivors - excused):
        print(f"passes the corpus: {name}")
    for name in sorted(excused - survivors):
        print(f"needs no excuse: {name}")
    print(f"{sum(failed.values())} of {len(failed)} mutants fail some file")
    for reason, names in EXCUSED.items():
        print(f"{len(names)} do not, since {reason}")
    return int(survivors != excused)


if __name__ == "__main__":
    sys.exit(main())
