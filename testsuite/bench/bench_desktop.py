"""Launching `true` on the desktop, beside a script that starts xdg-dbus-proxy and then bubblewrap."""

import json
import os
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import lab
from desktop import EVERYTHING, Desktop

ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 200
WARM_UP = 5
PEER = "xdg-dbus-proxy and bubblewrap"

# It makes no security context, no host entry and no container for the proxy, and does not wait for its end.
SCRIPT = """#!/bin/bash
bus=$XDG_RUNTIME_DIR/proxy-$$
exec 3< <(exec xdg-dbus-proxy --fd=4 "$DBUS_SESSION_BUS_ADDRESS" "$bus" --filter --talk=org.freedesktop.DBus \\
    --talk=org.freedesktop.Notifications '--own=org.example.min.*' 4>&1 >/dev/null)
read -r -n 1 -u 3 || exit
exec bwrap --unshare-all --die-with-parent --new-session --ro-bind /usr /usr --symlink usr/lib /lib \\
    --symlink usr/lib64 /lib64 --symlink usr/bin /bin --proc /proc --dev /dev --tmpfs /tmp \\
    --tmpfs /run/user --mqueue /dev/mqueue --ro-bind "$bus" /run/user/1000/bus \\
    --ro-bind "$XDG_RUNTIME_DIR/$WAYLAND_DISPLAY" /run/user/1000/wayland-0 \\
    --ro-bind /tmp/.X11-unix /tmp/.X11-unix /usr/bin/true
"""


def hakurei_command(directory: Path, *enablements: str) -> list[str]:
    config = json.loads((lab.CASES / "minimal.json").read_text())
    path = directory / f"{'-'.join(enablements)}.json"
    path.write_text(json.dumps(config | {"enablements": dict.fromkeys(enablements, True)}))
    return ["/usr/local/bin/hakurei", "run", str(path)]


def milliseconds(command: list[str], env: dict[str, str]) -> float:
    # The last run's helpers and namespaces must not end in this one's time.
    time.sleep(0.02)
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, env), 0)
    elapsed = time.perf_counter() - start
    assert status == 0, f"{command} gave {status}"
    return elapsed * 1000


def measure_as_alice(commands: dict[str, list[str]], env: dict[str, str]) -> dict[str, float]:
    os.initgroups("alice", 100)
    os.setresgid(100, 100, 100)
    os.setresuid(1000, 1000, 1000)
    rounds = [[milliseconds(command, env) for command in commands.values()] for _ in range(WARM_UP + ROUNDS)]
    return dict(zip(commands, map(statistics.median, zip(*rounds[WARM_UP:], strict=True)), strict=True))


def main() -> None:
    with Desktop() as desktop, ProcessPoolExecutor(1) as pool:
        script = desktop.directory / "script"
        script.write_text(SCRIPT)
        script.chmod(0o755)
        commands = {
            PEER: [str(script)],
            "hakurei: Wayland, D-Bus and X11": hakurei_command(desktop.directory, "wayland", "dbus", "x11"),
            "hakurei: with sound too": hakurei_command(desktop.directory, *EVERYTHING),
            "hakurei: Wayland alone": hakurei_command(desktop.directory, "wayland"),
            "hakurei: D-Bus alone": hakurei_command(desktop.directory, "dbus"),
        }
        medians = pool.submit(measure_as_alice, commands, lab.as_user(env=desktop.env)["env"]).result()

    print(f"Desktop launch, medians of {ROUNDS} interleaved runs")
    for name, median in medians.items():
        print(f"  {name:34} {median:6.2f} ms  {median / medians[PEER]:5.2f}x")


if __name__ == "__main__":
    main()
