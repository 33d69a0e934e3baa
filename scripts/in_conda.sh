#!/usr/bin/env bash
# The recipe "Without root" of docs/installing.md, with both adapters and the tests. Run it in the
# activated environment. The first argument is the build directory; others go to 'meson test'.
set -euo pipefail
# shellcheck source=scripts/setup.sh
. scripts/setup.sh
build=$1
shift
(($# > 0)) || set -- --suite conda

scripts/install_geant4.sh "$PWD/build-geant4"
export PATH=$PATH:$PWD/build-geant4/bin
# Little optimised, which halves the time.
configure "$build" --prefix="$CONDA_PREFIX" --libdir=lib -Dwerror=true -Doptimization=g \
    -Dtests=enabled -Dbench=auto -D{python,hdf5,mcpl,fortran,openmc,geant4}=enabled
status=0
test_in "$build" "$@" || status=$?
[[ ! -v BUILD_ONLY ]] || exit "$status"
scripts/count_tests.py "$build" || status=1

meson install --quiet -C "$build"
# An installed library would take the place of the one under test in the next run.
trap 'ninja -C "$build" uninstall >/dev/null' EXIT
log=$build/installed.hlog
UCX_TLS=self,sm mpiexec -n 2 hlog-slab "$log" --histories 1000 --replace
hlogdump "$log" --verify
python -B -c 'import hlog, sys; assert hlog.Reader(sys.argv[1]).count().histories == 1000' "$log"
exit "$status"
