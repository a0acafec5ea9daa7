"""Mounting sharefs, for its tests and its benchmark."""

import contextlib
import subprocess
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import lab

SERVER_ID = 1023
EXERCISE = lab.SOURCE / "testsuite/integration/exercise.py"


def named(name: str) -> list[int]:
    return sorted(pid for pid, process in lab.processes().items() if process[2] == name)


def status_of(pid: int) -> dict[str, str]:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: " ".join(value.split()) for name, value in (line.split(":", 1) for line in lines)}


def is_mounted(path: Path) -> bool:
    return f" {path} " in Path("/proc/self/mountinfo").read_text()


def python(script: str, *arguments: object, **options: object) -> str:
    return lab.output("python3", "-c", textwrap.dedent(script), *arguments, **options)


@dataclass
class Share:
    path: Path
    source: Path

    @property
    def server(self) -> int:
        (pid,) = named("sharefs")
        return pid

    def sh(self, script: str, **options: object) -> subprocess.CompletedProcess:
        return lab.run("sh", "-ec", f"cd {self.path}; {script}", **options)

    def out(self, script: str, **options: object) -> str:
        return lab.output("sh", "-ec", f"cd {self.path}; {script}", **options)


def root_options(source: Path, *extra: str) -> str:
    return ",".join([f"allow_other,mkdir,source={source},setuid={SERVER_ID},setgid={SERVER_ID}", *extra])


@contextlib.contextmanager
def unmounting(path: Path) -> Iterator[None]:
    try:
        yield
    finally:
        if is_mounted(path):
            lab.output("umount", "--lazy", path, user="root")
        lab.eventually(
            lambda: not any("sharefs" in name or "mount.fuse" in name for _, _, name in lab.processes().values()),
            "the end of sharefs",
        )


@contextlib.contextmanager
def mounted(base: Path, *extra: str, source: Path | None = None, prefix: tuple = ()) -> Iterator[Share]:
    """Mounts as root on `base`/mount."""
    share = Share(base / "mount", source or base / "source")
    share.path.mkdir(exist_ok=True)
    with unmounting(share.path):
        lab.output(*prefix, "sharefs", "-o", root_options(share.source, *extra), share.path, user="root")
        yield share
