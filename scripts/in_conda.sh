#!/usr/bin/env bash
# The recipe "Without root" of docs/installing.md, with the tests. Run it in the activated
# environment; the argument is the build directory.
set -euo pipefail
# shellcheck source=scripts/setup.sh
. scripts/setup.sh
build=$1

configure "$build" --prefix="$CONDA_PREFIX" --libdir=lib -Dpython=enabled \
    -Dwerror=true -Dtests=enabled -Dbench=disabled -Dhdf5=enabled -Dmcpl=enabled -Dfortran=enabled
status=0
# The install suite makes its own builds, which the lines below stand in for.
test_in "$build" --no-suite install --no-suite large --no-suite cephfs || status=$?
scripts/count_tests.py "$build" || status=1

meson install --quiet -C "$build"
# An installed library would take the place of the one under test in the next run.
trap 'ninja -C "$build" uninstall >/dev/null' EXIT
log=$build/installed.hlog
UCX_TLS=self,sm mpiexec -n 2 hlog-slab "$log" --histories 1000 --replace
hlogdump "$log" --verify
python -B -c 'import hlog, sys; assert hlog.Reader(sys.argv[1]).count().histories == 1000' "$log"
exit "$status"
