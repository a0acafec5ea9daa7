"""A proxied download beside a direct one, and a launch with a workspace and a proxy beside bubblewrap.

The download is one cached file from a server on the lab's loopback, timed by curl inside the container. With
no wire in between, the processors are the only bound, and the proxy competes for them with both ends.
The launch is timed from spawn to exit, with the start and end of the proxy and of the workspace's server.
ROUNDS sets the number of launches, and PARTS picks `downloads` or `launches`.
"""

import functools
import os
import tempfile

import lab
import origins
from timing import BUBBLEWRAP_SYSTEM, become_alice, compare, medians, show

ROUNDS = int(os.environ.get("ROUNDS", "300"))
DOWNLOAD_ROUNDS = max(ROUNDS // 10, 3)
DOWNLOAD_MIB = 256
TRUE = "/usr/bin/true"


def download_speed(network: str, *arguments: str) -> float:
    curl = [*"curl --silent --fail --output /dev/null --write-out".split(), "%{size_download} %{time_total}"]
    size, seconds = lab.output("hakurei", "exec", network, "--", *curl, *arguments).split()
    assert int(size) == DOWNLOAD_MIB << 20
    return int(size) / float(seconds) / 1e6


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
            title = f"{DOWNLOAD_MIB} MiB over {scheme}, MB/s, median of {DOWNLOAD_ROUNDS}"
            show(title, medians(DOWNLOAD_ROUNDS, cases), "at least 0.8x")


def launches() -> None:
    become_alice()
    os.chdir(tempfile.mkdtemp(dir="."))
    proxy, workspace = "--allow-host=allowed.test", "--workspace=."
    commands = {
        "bubblewrap": [*BUBBLEWRAP_SYSTEM, TRUE],
        "exec, workspace and proxy": ["hakurei", "exec", workspace, proxy, TRUE],
        "exec, workspace alone": ["hakurei", "exec", workspace, TRUE],
        "exec, proxy alone": ["hakurei", "exec", proxy, TRUE],
        "exec, neither": ["hakurei", "exec", "--no-net", TRUE],
    }
    compare("Launch", ROUNDS, commands, "at most 3x")


if __name__ == "__main__":
    for part in (downloads, launches):
        if part.__name__ in os.environ.get("PARTS", "downloads launches").split():
            part()
