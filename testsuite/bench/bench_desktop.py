"""Launching `true` on the desktop, beside a script that starts xdg-dbus-proxy and then bubblewrap.

The servers are the tests' own: headless sway with Xwayland, dbus-daemon and PipeWire, with no portal.
hakurei's time runs until its helpers have ended and its grants are revoked. The script makes no security
context, no host entry and no container for the proxy, and does not wait for the proxy's end.
"""

import functools
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import lab
import timing
from desktop import EVERYTHING, Desktop

ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 200
SCRIPT = f"""#!/bin/bash
bus=$XDG_RUNTIME_DIR/proxy-$$
exec 3< <(exec xdg-dbus-proxy --fd=4 "$DBUS_SESSION_BUS_ADDRESS" "$bus" --filter \\
    --talk=org.freedesktop.DBus --talk=org.freedesktop.Notifications '--own=org.example.min.*' \\
    4>&1 >/dev/null)
read -r -n 1 -u 3 || exit
exec {" ".join(timing.BUBBLEWRAP_SYSTEM)} --ro-bind "$bus" /run/user/1000/bus \\
    --ro-bind "$XDG_RUNTIME_DIR/$WAYLAND_DISPLAY" /run/user/1000/wayland-0 \\
    --ro-bind /tmp/.X11-unix /tmp/.X11-unix /usr/bin/true
"""


def hakurei_command(directory: Path, *enablements: str) -> list[str]:
    config = json.loads((lab.CASES / "minimal.json").read_text())
    path = directory / f"{'-'.join(enablements)}.json"
    path.write_text(json.dumps(config | {"enablements": dict.fromkeys(enablements, True)}))
    return ["hakurei", "run", str(path)]


def measure(commands: dict[str, list[str]], env: dict[str, str]) -> dict[str, float]:
    timing.become_alice()
    cases = {name: functools.partial(timing.milliseconds, command, env) for name, command in commands.items()}
    return timing.medians(ROUNDS, cases)


def main() -> None:
    with Desktop() as desktop, ProcessPoolExecutor(1) as pool:
        script = desktop.directory / "script"
        script.write_text(SCRIPT)
        script.chmod(0o755)
        commands = {
            "xdg-dbus-proxy and bubblewrap": [str(script)],
            "hakurei: Wayland, D-Bus and X11": hakurei_command(desktop.directory, "wayland", "dbus", "x11"),
            "hakurei: with sound too": hakurei_command(desktop.directory, *EVERYTHING),
            "hakurei: Wayland alone": hakurei_command(desktop.directory, "wayland"),
            "hakurei: D-Bus alone": hakurei_command(desktop.directory, "dbus"),
        }
        figures = pool.submit(measure, commands, lab.as_user(env=desktop.env)["env"]).result()
    timing.show(f"Desktop launch in ms, median of {ROUNDS}", figures, "Wayland, D-Bus and X11 at most 1.0x")


if __name__ == "__main__":
    main()
