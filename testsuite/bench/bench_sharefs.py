"""sharefs beside the native directory and bindfs, on one disk.

Every round mounts each contender on a new directory and runs all the works in it, as alice. A figure is the
median of the rounds. Nothing is synced but where it says so, so the host's page cache takes the data, and the
figures show what the filesystem adds. "passthrough" is sharefs with that option.
"""

import contextlib
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import lab
import shares

ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 5
MEGABYTES = 256
TARBALL = "/tmp/include.tar"


def seconds(*command: object) -> float:
    start = time.perf_counter()
    lab.output(*command, timeout=600)
    return time.perf_counter() - start


def fs_mark(directory: Path, sync: int) -> float:
    files = 500 if sync else 5000
    report = lab.output(
        "fs_mark", "-d", "marks", "-n", str(files), "-s", "4096", "-S", str(sync), cwd=directory
    )
    return float(report.split()[-2])


def write(directory: Path) -> float:
    """The second of two writes. In a virtual machine, memory that has lain free is slow to touch."""
    command = "dd", "if=/dev/zero", f"of={directory}/large", "bs=1M", f"count={MEGABYTES}"
    lab.output(*command, timeout=600)
    lab.output("rm", directory / "large")
    return MEGABYTES / seconds(*command)


def read(directory: Path) -> float:
    return MEGABYTES / seconds("dd", f"if={directory}/large", "of=/dev/null", "bs=1M")


# In this order: each may use what those before it left. More is better for rates, less for times.
WORKS: dict[str, Callable[[Path], float]] = {
    "fs_mark, 4 KiB, files/s": lambda directory: fs_mark(directory, 0),
    "the same with fsync, files/s": lambda directory: fs_mark(directory, 1),
    "sequential write, MiB/s": write,
    "first read, MiB/s": read,
    "second read, MiB/s": read,
    "unpack /usr/include, ms": lambda directory: 1000 * seconds("tar", "xf", TARBALL, "-C", directory),
    "walk it with stat, ms": lambda directory: 1000 * seconds("du", "-s", directory / "include"),
}
# work, contender, peer, and the least ratio of the two.
TARGETS = [
    ("fs_mark, 4 KiB, files/s", "sharefs", "bindfs", 1.5),
    ("sequential write, MiB/s", "sharefs", "bindfs", 2),
    ("sequential write, MiB/s", "passthrough", "native", 0.9),
    ("first read, MiB/s", "passthrough", "native", 0.9),
]


@contextlib.contextmanager
def contender(name: str, base: Path) -> Iterator[Path]:
    source, mount = base / "source", base / "mount"
    if name in ("sharefs", "passthrough"):
        with shares.mounted(base, "rw" if name == "sharefs" else name):
            yield mount
        return
    source.mkdir()
    if name == "native":
        os.chown(source, 1000, 100)
        yield source
        return
    mount.mkdir()
    with shares.unmounting(mount):
        lab.output("bindfs", "--mirror=alice", "--create-for-user=1023", source, mount, user="root")
        yield mount


def main() -> None:
    names = ["native", "bindfs", "sharefs", "passthrough"]
    lab.output(
        "tar", "cf", TARBALL, "--dereference", "--hard-dereference", "--exclude=node*", "-C/usr", "include"
    )
    figures: dict[tuple[str, str], list[float]] = {}
    for _ in range(ROUNDS):
        for name in names:
            base = Path(tempfile.mkdtemp(dir="/var/tmp"))
            base.chmod(0o755)
            with contender(name, base) as directory:
                for work, measure in WORKS.items():
                    os.sync()
                    figures.setdefault((work, name), []).append(measure(directory))
            shutil.rmtree(base)

    print(f"{f'sharefs, medians of {ROUNDS}':32}", *(f"{name:>12}" for name in names))
    median = {key: statistics.median(values) for key, values in figures.items()}
    for work in WORKS:
        print(f"{work:32}", *(f"{median[work, name]:12.0f}" for name in names))
    for work, name, peer, least in TARGETS:
        ratio = median[work, name] / median[work, peer]
        print(f"{work:32} {name} is {ratio:.2f}x {peer} (target: at least {least}x)")


if __name__ == "__main__":
    main()
