#!/bin/sh
# rsh.sh HOST COMMAND...: stands in for rsh under cluster.py. Runs the command on this machine, with
# the mount of HOST's client at $HLOG_CEPHFS.
set -eu
mount=${HLOG_CEPHFS%/*}/hosts/$1
shift
# shellcheck disable=SC2016  # The inner shell expands these.
exec unshare --mount sh -c 'mount --bind "$0" "$HLOG_CEPHFS" && eval "exec $*"' "$mount" "$@"
