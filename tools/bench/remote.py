"""Counts the round trips and bytes of a remote session, and times the opening of a large minidump."""

import contextlib
import os
import select
import socket
import struct
import subprocess
import threading
from pathlib import Path
from typing import Iterator, List, Tuple

from measure import FIXTURES, LOADER, SYMRES, Job, empty_cache, interleave, output_of, waiting_process


class CountingRelay:
    """Passes one connection on to a server. It writes its counts to a file, for the debugger to print."""

    def __init__(self, server_port: int) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._counts = os.open("counts", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        threading.Thread(target=self._run, args=(server_port,), daemon=True).start()

    def _run(self, server_port: int) -> None:
        client, server = self._listener.accept()[0], socket.create_connection(("127.0.0.1", server_port))
        trips = size = 0
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with client, server, contextlib.suppress(OSError):
            while data := (source := select.select([client, server], [], [])[0][0]).recv(1 << 20):
                trips += data.count(b"$") if source is client else 0
                size += len(data)
                os.pwrite(self._counts, f"counts {trips:12} {size:14}\n".encode(), 0)
                (server if source is client else client).sendall(data)


@contextlib.contextmanager
def served(pid: str) -> Iterator[str]:
    command = ["python3", str(FIXTURES / "on_loopback.py"), "gdbserver", "--once", "--attach", "-", pid]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout is not None
        yield f"127.0.0.1:{CountingRelay(int(server.stdout.readline().split()[-1])).port}"


def costs_of_session(pid: str, with_symres: bool) -> List[Tuple[int, int]]:
    """Returns the round trips and bytes of attaching with a backtrace, of a later step, and of its backtrace."""
    count = ["-ex", "shell cat counts"]
    steps = ["-ex", "bt", *count, "-ex", "stepi", "-ex", "bt", *count, "-ex", "stepi", *count, "-ex", "bt", *count]
    with served(pid) as address:
        alone = ["gdb", "-ex", f"target remote {address}"]
        start = [SYMRES, "gdb", "--remote", address, "--"] if with_symres else alone
        # The debugger must not see the target's files.
        hide = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /usr/lib/x86_64-linux-gnu/wine && exec "$@"', "-"]
        output = output_of(*hide, *start, "-nx", "-batch", *steps, "-ex", "detach")
    totals = [(int(line.split()[1]), int(line.split()[2])) for line in output.splitlines() if line.startswith("counts")]
    return [totals[0], *((after[0] - before[0], after[1] - before[1]) for before, after in zip(totals[1:], totals[2:]))]


def bench_remote() -> None:
    print("\nRound trips and bytes through gdbserver, to a process of over 100 modules")
    with waiting_process("busy") as pid:
        empty_cache()
        for name, with_symres in (("GDB alone", False), ("empty cache", True), ("warm cache", True)):
            parts = zip(("attach and bt", "a later step", "its bt"), costs_of_session(pid, with_symres))
            figures = "; ".join(f"{what} {trips} trips, {size:,} bytes" for what, (trips, size) in parts)
            print(f"  {name:>11}: {figures}")
        os.kill(int(pid), 9)


def write_large_dump() -> None:
    """Adds a list of all memory to a small dump, with one more range of 1 GB."""
    output_of(str(FIXTURES / "chain" / "build.sh"), "chain")
    output_of("cp", "chain/x86_64/dumper.exe", "chain/x86_64/dumper.dll", ".")
    output_of(LOADER, "dumper.exe", "fault", "small")
    dump = bytearray(Path("dumper.dmp").read_bytes())
    count, directory = struct.unpack_from("<II", dump, 8)
    entries = dump[directory:directory + 12 * count] + struct.pack("<III", 9, 32, len(dump) + 12 * (count + 1))
    struct.pack_into("<II", dump, 8, count + 1, len(dump))
    dump += entries + struct.pack("<QQQQ", 1, len(dump) + len(entries) + 32, 1 << 40, 1 << 30)
    with open("large.dmp", "wb") as large:
        large.write(dump)
        for _ in range(1024):
            large.write(b"\1" * (1 << 20))


def bench_dumps() -> None:
    print("\nOpening a minidump of 1 GB and showing its stack, against reading it whole with grep")
    write_large_dump()
    costs = interleave({
        "grep": Job(["sh", "-c", "! grep -ac absent-word large.dmp"]),
        "symres bt": Job([SYMRES, "bt", "-c", "large.dmp"]),
        "symres gdb": Job([SYMRES, "gdb", "-c", "large.dmp", "--", "-nx", "-batch", "-ex", "bt"]),
        "symres lldb": Job([SYMRES, "lldb", "-c", "large.dmp", "--", "-x", "-b", "-o", "bt"]),
    }, 3)
    for name, cost in costs.items():
        print(f"  {name}: {cost}; {cost.seconds / costs['grep'].seconds:.2f} times as long as grep")
    os.remove("large.dmp")
