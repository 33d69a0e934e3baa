#!/usr/bin/env bash
# Checks every tracked source file. The argument is a configured build directory.
set -uo pipefail
build=$1
status=0

# check COMMAND... reads the files to check from its standard input.
check() {
    echo "$1"
    xargs -r "$@" || status=1
}

check clang-format --dry-run -Werror < <(git ls-files '*.cpp' '*.hpp' '*.c' '*.h')
check flake8 < <(git ls-files '*.py')
check mypy --strict --cache-dir "$build/mypy" < <(git ls-files '*.py' '*.pyi' ':!tests')
check shellcheck -x < <(git grep -lE '^(#!/.*sh$|# shellcheck shell)' -- ':!*.md')

# Only what this build compiles has flags to go by. Its unity files include the sources. The
# warnings turned off are about GCC's flags, doctest and libstdc++.
echo clang-tidy
run-clang-tidy-22 -quiet -p "$build" \
    -extra-arg=-Wno-{unknown-warning-option,c2y-extensions,deprecated-declarations} \
    '\.(c|cpp)$' >"$build/clang-tidy.log" 2>&1 || {
    grep -A3 -E '(warning|error):' "$build/clang-tidy.log"
    status=1
}
exit "$status"
