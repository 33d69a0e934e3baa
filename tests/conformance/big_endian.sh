#!/usr/bin/env bash
# Shows that the serial library, built for big-endian s390x, reads the corpus and writes the same
# logs as the native build. Needs Debian's g++-s390x-linux-gnu and qemu-user, and downloads its
# libzstd1 for s390x.
set -euo pipefail

if (($# != 1)) || [[ ! -f $1/build.ninja ]]; then
    echo "usage: [JOBS=N] $0 BUILD, a native build directory with tests and tools" >&2
    exit 2
fi
native=$(realpath "$1")
cd "$(dirname "$0")/../.."
work=$native/s390x
here=tests/conformance
target=s390x-linux-gnu
emulate=(qemu-s390x -L "/usr/$target" -E "LD_LIBRARY_PATH=$work/deps/lib")
jobs=${JOBS:-$(nproc)}
for program in "$target-g++" qemu-s390x; do
    if ! command -v "$program" >/dev/null; then
        echo "$program is missing: install g++-$target and qemu-user" >&2
        exit 2
    fi
done

# Unpacks the package with lists of its own, so it needs no root and installs nothing.
fetch_zstd() (
    mkdir -p "$work/apt/lists/partial"
    cd "$work/apt"
    apt=(apt-get -qq -o APT::Architecture=s390x -o APT::Architectures=s390x
        -o Dir::State::Lists="$PWD/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD")
    "${apt[@]}" update
    "${apt[@]}" download libzstd1
    dpkg-deb -x libzstd1_*_s390x.deb .
    cp -L "usr/lib/$target/libzstd.so.1" "$work/deps/lib"
    ln -sf libzstd.so.1 "$work/deps/lib/libzstd.so"
)

# describe_library NAME
describe_library() {
    cat >"$work/deps/lib/pkgconfig/lib$1.pc" <<END
Name: $1
Description: $1 for s390x
Version: $(pkg-config --modversion "lib$1")
Libs: -L$work/deps/lib -l$1
Cflags: -I$work/deps/include
END
}

# The host's headers serve for Boost, JSON and zstd, and xxHash compiles from its header.
prepare_dependencies() {
    mkdir -p "$work"/deps/{include,lib/pkgconfig}
    ln -sf /usr/include/{boost,nlohmann,xxhash.h,zstd.h,zstd_errors.h} "$work/deps/include"
    "$target-g++" -O2 -fPIC -DXXH_STATIC_LINKING_ONLY -DXXH_IMPLEMENTATION \
        -x c++ -c /usr/include/xxhash.h -o "$work/deps/xxhash.o"
    "$target-ar" rcs "$work/deps/lib/libxxhash.a" "$work/deps/xxhash.o"
    fetch_zstd
    describe_library xxhash
    describe_library zstd
    cat >"$work/cross.ini" <<END
[binaries]
cpp = '$target-g++'
ar = '$target-ar'
strip = '$target-strip'
pkgconfig = 'pkg-config'

[properties]
pkg_config_libdir = '$work/deps/lib/pkgconfig'
boost_includedir = '$work/deps/include'
boost_librarydir = '$work/deps/lib'

[host_machine]
system = 'linux'
cpu_family = 's390x'
cpu = 's390x'
endian = 'big'
END
}

# link_program NAME SOURCE...
link_program() {
    "$target-g++" -std=c++20 -Iinclude -isystem "$work/deps/include" "${@:2}" -o "$work/$1" \
        -L"$work/build/lib" -lhlog -Wl,-rpath,"$work/build/lib" -Wl,-rpath-link,"$work/deps/lib"
}

if [[ ! -f $work/build/build.ninja ]]; then
    prepare_dependencies
    meson setup "$work/build" --cross-file "$work/cross.ini" --auto-features=disabled \
        -Dmpi=disabled -Dtools=disabled -Doptimization=0
fi
meson compile -C "$work/build" -j "$jobs" hlog:shared_library
ninja -C "$native" -j "$jobs" "$here/write-run-fixed"
link_program read-log "$here/read_log.cpp"
link_program write-run-fixed "$here"/{write_run,script,fixed_entropy}.cpp

/usr/bin/python3 spec/conform.py -- "${emulate[@]}" "$work/read-log"
HLOG_CONFORMANCE_BUILD=$native/$here /usr/bin/python3 "$here/compare_writers.py" \
    "${emulate[@]}" "$work/write-run-fixed"
