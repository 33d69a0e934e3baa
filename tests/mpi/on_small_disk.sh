#!/bin/sh
# Runs a command with HLOG_SMALL_DISK naming a file system of 4 MiB that only it can see.
# Exits with 77, which Meson reads as a skipped test, where mounting is not allowed.
set -eu

HLOG_SMALL_DISK=$(mktemp -d)
export HLOG_SMALL_DISK
trap 'rmdir "$HLOG_SMALL_DISK"' EXIT

on_small_disk() {
    # shellcheck disable=SC2016  # The inner shell expands these.
    unshare --map-root-user --mount \
        sh -c 'mount -t tmpfs -o size=4m hlog "$HLOG_SMALL_DISK" && exec "$@"' sh "$@"
}

if ! on_small_disk true; then
    echo "this machine cannot mount a small disk"
    exit 77
fi
on_small_disk "$@"
