#!/usr/bin/env python3
"""Runs a command beside a CephFS cluster of its own: cluster.py COMMAND [ARG...]

The command finds the file system at $HLOG_CEPHFS. $HLOG_MPIEXEC is an MPICH launcher that deals
ranks out to two hosts. Each host reaches that same path through its own client, with its own cache
and locks. If HLOG_MPIEXEC is set beforehand, it names the MPICH to use.

The cluster keeps its data in memory. It runs in namespaces that have only a loopback interface,
and the kernel removes its processes, mounts and files when the command ends. Exits with 77 where
that cannot be set up.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

# A host is a loopback address, which rsh.sh turns into the mount of its client.
HOSTS = ("127.0.0.2", "127.0.0.3")
HOME = Path("/var/lib/ceph")  # Hidden behind a private tmpfs.
SHARED = HOME / "shared"
RSH = Path(__file__).resolve().with_name("rsh.sh")
PROGRAMS = ("ceph", "ceph-mon", "ceph-osd", "ceph-mds", "ceph-fuse", "ip", "unshare")
PATIENCE = 120  # Seconds. Only a hang takes this long.

SETTINGS = {
    "mon_host": "v2:127.0.0.1:3300",
    "public_addr": "127.0.0.1",
    "cluster_addr": "127.0.0.1",
    "ms_bind_msgr1": "false",
    # Nothing outside the namespaces can connect.
    "auth_cluster_required": "none",
    "auth_service_required": "none",
    "auth_client_required": "none",
    "ms_mon_client_mode": "crc",
    "keyring": "/dev/null",
    "admin_socket": HOME / "$name.$pid.asok",  # `ceph tell` waits for ever without one.
    "run_dir": HOME,
    "log_file": HOME / "$name.log",
    "mon_cluster_log_to_file": "false",
    # One copy of each object, on one storage server.
    "osd_objectstore": "memstore",
    "memstore_device_bytes": 16 << 30,
    "osd_pool_default_size": 1,
    "osd_crush_chooseleaf_type": 0,
    "osd_class_update_on_start": "false",
    # The monitor would gather changes for a second before it commits them.
    "paxos_propose_interval": 0.02,
    "paxos_min_wait": 0.01,
    # Some requests wait for the metadata server's next tick, by default for up to 5 s.
    "mds_tick_interval": 0.05,
    # A busy machine must not make a server look dead.
    "mds_beacon_grace": PATIENCE,
    "osd_heartbeat_grace": PATIENCE,
}


def run(*command: str | Path) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=PATIENCE)
    if done.returncode != 0:
        raise RuntimeError(f"{shlex.join(map(str, command))} failed: {done.stderr}")
    return done.stdout


def start(*command: str | Path) -> subprocess.Popen[bytes]:
    with open(HOME / "output.log", "ab") as output:
        return subprocess.Popen([*command, "-f"], stdin=subprocess.DEVNULL, stdout=output,
                                stderr=output)


def wait_until(ready: Callable[[], bool], daemon: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not ready():
        if daemon.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"{daemon.args!r} did not start: "
                               + (HOME / "output.log").read_text(errors="replace")[-4000:])
        time.sleep(0.05)


def mount_of(host: str) -> Path:
    return HOME / "hosts" / host


def launcher(hosts: Sequence[str]) -> list[str]:
    """Rank r runs on host r modulo their number."""
    mpiexec = shlex.split(os.environ.get("HLOG_MPIEXEC", "mpiexec.mpich"))[0]
    return [mpiexec, "-hosts", ",".join(hosts), "-launcher", "rsh", "-launcher-exec", str(RSH)]


class Client:
    """One host's connection to the file system."""

    def __init__(self, host: str, *options: str) -> None:
        self.mount = mount_of(host)
        self.mount.mkdir(parents=True)
        self._process = start("ceph-fuse", self.mount, *options)
        wait_until(self.mount.is_mount, self._process)

    def crash(self) -> None:
        """Loses all that the client has cached, as when its node fails."""
        self._process.kill()
        self._process.wait()

    def evict(self) -> None:
        """Frees the client's locks now, which the cluster would do after a time-out."""
        run("ceph", "tell", "mds.a", "client", "evict", f"client_metadata.mount_point={self.mount}")


def metadata_server_is_active() -> bool:
    servers = json.loads(run("ceph", "fs", "get", "hlog", "--format=json"))["mdsmap"]["info"]
    return any(server["state"] == "up:active" for server in servers.values())


def start_cluster() -> None:
    run("ip", "link", "set", "lo", "up")
    Path("/proc/sys/kernel/hostname").write_text("localhost")
    for directory in (HOME, "/dev/shm"):
        run("mount", "-t", "tmpfs", "hlog", directory)
    for directory in ("mon/ceph-a", "osd/ceph-0", "mds/ceph-a", "shared"):
        (HOME / directory).mkdir(parents=True)
    settings = {"fsid": uuid.uuid4(), **SETTINGS}
    (HOME / "ceph.conf").write_text(
        "[global]\n" + "".join(f"{name} = {value}\n" for name, value in settings.items()))
    os.environ["CEPH_CONF"] = str(HOME / "ceph.conf")

    run("ceph-mon", "--id", "a", "--mkfs")
    start("ceph-mon", "--id", "a")
    run("ceph", "osd", "create")
    run("ceph-osd", "--id", "0", "--mkfs")
    start("ceph-osd", "--id", "0")
    metadata_server = start("ceph-mds", "--id", "a")
    for pool in ("metadata", "data"):
        run("ceph", "osd", "pool", "create", pool, "4")
    run("ceph", "fs", "new", "hlog", "metadata", "data")
    wait_until(metadata_server_is_active, metadata_server)
    clients = [Client(host) for host in HOSTS]
    run("mount", "--bind", clients[0].mount, SHARED)


def skip(reason: str) -> int:
    print(reason)
    return 77


def main(command: list[str]) -> int:
    if not command:
        sys.exit(__doc__)
    if os.environ.get("HLOG_CEPHFS") == str(SHARED) and os.getpid() == 1:
        start_cluster()
        return subprocess.call(command)

    os.environ["PATH"] += ":/usr/sbin:/sbin"
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        return skip(f"not installed: {', '.join(missing)}; ./dev cephfs installs them")
    # The first process of a PID namespace takes all the others with it when it ends.
    isolate = ["unshare", "--net", "--uts", "--ipc", "--pid", "--kill-child", "--mount-proc",
               *(["--map-root-user"] if os.geteuid() != 0 else [])]
    can_use_fuse = [*isolate, "sh", "-c", ": <> /dev/fuse"]
    if not Path("/dev/fuse").is_char_device() or subprocess.call(can_use_fuse) != 0:
        return skip("this machine cannot mount a FUSE file system in namespaces of its own")
    os.environ.update(HLOG_CEPHFS=str(SHARED), HLOG_MPIEXEC=shlex.join(launcher(HOSTS)),
                      UCX_TLS="self,sm")
    os.execvp(isolate[0], [*isolate, sys.executable, __file__, *command])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
