"""Timing commands side by side."""

import functools
import os
import statistics
import time
from collections.abc import Callable, Mapping

import lab

WARM_UP = 5
BUBBLEWRAP_SYSTEM = """bwrap --unshare-all --die-with-parent --new-session --ro-bind /usr /usr
    --symlink usr/lib /lib --symlink usr/lib64 /lib64 --symlink usr/bin /bin --proc /proc --dev /dev
    --tmpfs /tmp --tmpfs /run/user --mqueue /dev/mqueue""".split()


def become_alice() -> None:
    """For good, so that no change of user is part of what is timed."""
    alice = lab.as_user()
    os.setgroups(alice["extra_groups"])
    os.setgid(alice["group"])
    os.setuid(alice["user"])
    os.environ.clear()
    os.environ.update(alice["env"])
    os.chdir(alice["cwd"])


def milliseconds(command: list[str], env: Mapping[str, str] = os.environ) -> float:
    """From spawn to exit. The pause keeps the kernel's teardown of the last run out of this one's time."""
    time.sleep(0.02)
    variables = dict(env)
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(command[0], command, variables), 0)
    elapsed = time.perf_counter() - start
    assert status == 0, f"{command} gave {status}"
    return elapsed * 1000


def medians(rounds: int, cases: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """Every round runs each case once, and starts one case later than the last."""
    names = list(cases)
    samples: dict[str, list[float]] = {name: [] for name in names}
    for number in range(WARM_UP + rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            samples[name].append(cases[name]())
    return {name: statistics.median(values[WARM_UP:]) for name, values in samples.items()}


def show(title: str, figures: Mapping[str, float], target: str = "") -> None:
    """Each figure, and its ratio to the first."""
    print(f"{title} (target: {target})" if target else title)
    baseline = next(iter(figures.values()))
    for name, figure in figures.items():
        print(f"  {name:<36}{figure:10.2f}{figure / baseline:8.2f}x", flush=True)


def compare(title: str, rounds: int, commands: dict[str, list[str]], target: str = "") -> dict[str, float]:
    cases = {name: functools.partial(milliseconds, command) for name, command in commands.items()}
    figures = medians(rounds, cases)
    show(f"{title}, ms, median of {rounds}", figures, target)
    return figures
