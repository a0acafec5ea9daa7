"""git status, rg and a C build in a workspace, beside the same commands outside.

Each side has its own copy of a committed tree of 20,000 files, and of hakurei's sources for the build.
The two take turns, and a figure is the median. "Warm" repeats a command in one container. "First" starts
a new container for it, launch included: the host's caches are warm, the workspace's are empty, and git's
index was last written outside.
"""

import os
import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import lab
import shares
import timing

ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 15
STATUS = "git status --short"
SEARCH = "rg -c 'needle \\d+' ."
BUILD = "ninja -C build -t clean >/dev/null; ninja -C build sharefs/sharefs sharefs/hakurei-workspace"


def make_tree(top: Path) -> None:
    generator = random.Random(0)
    lines = [f"int {generator.randbytes(20).hex()};\n" for _ in range(5000)] + ["needle 1\n"]
    for number in range(20_000):
        path = top / f"{number // 1000}/{number // 20 % 50}/{number}.c"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(generator.choices(lines, k=generator.randrange(10, 150))))
        # git reads a file again as long as it is as young as the index.
        os.utime(path, (1e9, 1e9))
    lab.output("chown", "-R", "alice:", top, user="root")
    shares.outside(top, f"{shares.NEW_REPOSITORY}; git config gc.auto 0; git add .; git commit -qm tree")


def make_sources(top: Path) -> None:
    lab.output("cp", "-r", lab.SOURCE, top)
    shares.outside(top, "meson setup build")


def report(name: str, rounds: int, target: float | None, *sides: Callable[[], float]) -> None:
    times = [[side() for side in sides] for _ in range(rounds)]
    native, lent = (statistics.median(column) * 1000 for column in zip(*times, strict=True))
    timing.show(f"{name}, ms", {"native": native, "workspace": lent}, f"at most {target}x" if target else "")


def warm(shell: shares.Shell, script: str) -> Callable[[], float]:
    def measure() -> float:
        shell.out(script)
        return shell.seconds

    for _ in range(2):
        measure()
    return measure


def first(directory: Path, script: str, *prefix: str) -> Callable[[], float]:
    def measure() -> float:
        shares.outside(directory, STATUS)
        start = time.perf_counter()
        lab.output(*prefix, "sh", "-ec", script, cwd=directory, timeout=600)
        return time.perf_counter() - start

    return measure


def compare_warm(plain: Path, lent: Path, works: list[tuple[str, str, int, float]]) -> None:
    user = shares.Shell(plain)
    with shares.lent(lent) as app:
        for name, script, rounds, target in works:
            report(name, rounds, target, warm(user, script), warm(app, script))
    user.end()


def main() -> None:
    home = Path("/home/alice")
    trees, sources = ([home / f"{side}-{kind}" for side in ("plain", "lent")] for kind in ("tree", "sources"))
    for tree, source in zip(trees, sources, strict=True):
        make_tree(tree)
        make_sources(source)
    os.sync()
    few = max(ROUNDS // 3, 1)

    compare_warm(*trees, [("git status, warm", STATUS, ROUNDS, 1.5), ("rg, warm", SEARCH, ROUNDS, 2.5)])
    compare_warm(*sources, [("C build", BUILD, few, 1.15)])
    for name, script in (("git status, first", STATUS), ("rg, first", SEARCH)):
        launch = "hakurei", "exec", "--workspace", ".", "--"
        report(name, few, None, first(trees[0], script), first(trees[1], script, *launch))
    lab.output("rm", "-rf", *trees, *sources, timeout=600)


if __name__ == "__main__":
    main()
