"""A proxied download beside a direct one, and a launch with a workspace and a proxy beside bubblewrap."""

import functools
import os
import statistics
import tempfile
import time
from collections.abc import Callable

import lab
import origins

DOWNLOAD_MIB = 512
BUBBLEWRAP = """bwrap --unshare-all --die-with-parent --new-session --ro-bind /usr /usr --symlink usr/lib /lib
    --symlink usr/lib64 /lib64 --symlink usr/bin /bin --proc /proc --dev /dev --tmpfs /tmp
    --tmpfs /run/user --mqueue /dev/mqueue /usr/bin/true"""


def compare(title: str, rounds: int, cases: dict[str, Callable[[], float]]) -> None:
    """Prints medians of interleaved rounds, and their ratios to the first case's."""
    samples: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(rounds):
        for name, measure in cases.items():
            samples[name].append(measure())
    medians = {name: statistics.median(values) for name, values in samples.items()}
    baseline = next(iter(medians.values()))
    print(f"{title}, median of {rounds}")
    for name, median in medians.items():
        print(f"  {name:<28}{median:9.1f}{median / baseline:7.2f}x")


def download_speed(network: str, *arguments: str) -> float:
    curl = [
        "curl",
        "--silent",
        "--fail",
        "--output",
        "/dev/null",
        "--write-out",
        "%{size_download} %{time_total}",
    ]
    size, seconds = lab.output("hakurei", "exec", network, "--", *curl, *arguments).split()
    assert int(size) == DOWNLOAD_MIB << 20
    return int(size) / float(seconds) / 1e6


def launch_time(command: str) -> float:
    words = command.split()
    start = time.perf_counter()
    assert os.waitpid(os.posix_spawnp(words[0], words, os.environ), 0)[1] == 0
    return (time.perf_counter() - start) * 1000


def downloads() -> None:
    with origins.internet() as net:
        with open(net.root / "large", "wb") as file:
            file.writelines([os.urandom(1 << 20)] * DOWNLOAD_MIB)
            os.fsync(file)
        for scheme in "http", "https":
            target = ("--cacert", str(net.ca), f"{scheme}://allowed.test/large")
            proxied = functools.partial(download_speed, "--allow-host=allowed.test", *target)
            cases = {
                "direct": functools.partial(download_speed, "--host-net", *target),
                "HTTP proxy": proxied,
                "SOCKS5": functools.partial(proxied, "--proxy", "socks5h://127.0.0.1:3128"),
            }
            compare(f"{DOWNLOAD_MIB} MiB over {scheme} on loopback, MB/s", 7, cases)


def launches() -> None:
    """Becomes alice for good, so that no change of user is part of what is timed."""
    alice = lab.as_user()
    os.setgroups(alice["extra_groups"])
    os.setgid(alice["group"])
    os.setuid(alice["user"])
    os.environ.update(alice["env"])
    os.chdir(tempfile.mkdtemp(dir=alice["cwd"]))
    commands = {
        "bubblewrap": BUBBLEWRAP,
        "exec, no network": "hakurei exec --no-net -- /usr/bin/true",
        "exec, proxy": "hakurei exec --allow-host a.test -- /usr/bin/true",
        "exec, workspace": "hakurei exec --workspace . -- /usr/bin/true",
        "exec, workspace and proxy": "hakurei exec --workspace . --allow-host a.test -- /usr/bin/true",
    }
    compare(
        "Launch, ms", 100, {name: functools.partial(launch_time, line) for name, line in commands.items()}
    )


if __name__ == "__main__":
    downloads()
    launches()
