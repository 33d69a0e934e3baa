# shellcheck shell=bash
# What ./dev needs before it can do anything: packages and configured builds.

packages=(
    g++ gfortran meson ninja-build pkg-config ccache cmake git
    mpich libmpich-dev libboost-dev libxxhash-dev libzstd-dev libcli11-dev libfmt-dev
    nlohmann-json3-dev doctest-dev libhdf5-dev libmcpl-dev mcpl
    python3-dev pybind11-dev python3-numpy python3-pandas python3-h5py python3-xxhash
    python3-mpi4py openmpi-bin python3-pytest python3-mesonpy python3-pip python3-venv
    python3-matplotlib python3-zstandard
)
# What single commands need beside those.
# shellcheck disable=SC2034
{
    ceph_packages=(ceph-mon ceph-osd ceph-mds ceph-fuse iproute2)
    variant_packages=(libopenmpi-dev clang libclang-rt-dev)
    # Older versions of clang-tidy spend half their time in system headers.
    lint_packages=(clang-format clang-tidy-22 flake8 mypy shellcheck)
}

install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed; docs/installing.md lists what hlog needs."
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} > 0)); then
        echo "Installing these Debian packages with apt-get: ${missing[*]}"
        ((EUID == 0)) || as_root=(sudo)
        "${as_root[@]}" apt-get update -q
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qy --no-install-recommends "${missing[@]}"
    fi
}

# configure DIRECTORY OPTION...
configure() {
    if [[ -f $1/build.ninja ]]; then meson configure "$@"; else meson setup "$@"; fi
}

# With no paths in the preprocessed source, ccache shares objects between such builds, and with those
# of the install suite.
configure_sharing() {
    CXXFLAGS="${CXXFLAGS:-} -Xpreprocessor -P" configure "$@"
}

# [BUILD=DIRECTORY] set_up [OPTION...]: the main build, with every feature on.
set_up() {
    install_missing "${packages[@]}"
    # Without dpkg-dev, Meson would pick lib64, which Debian does not search.
    configure_sharing "${BUILD:-build}" --libdir=lib -Dwerror=true \
        -D{hdf5,mcpl,fortran,python}=enabled "$@"
}

# [LOG=NAME] test_in DIRECTORY [ARG...]. With BUILD_ONLY set, it only builds what those tests need.
test_in() {
    rm -f "$1/meson-logs/${LOG:-testlog}.json"
    if [[ -v BUILD_ONLY ]]; then
        meson test --quiet --wrapper true --logbase built -C "$@"
    else
        meson test --print-errorlogs --logbase "${LOG:-testlog}" -C "$@"
    fi
}
