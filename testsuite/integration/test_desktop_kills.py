"""Seeded kills of every process of a desktop launch. After one more command the desktop is as before."""

import faults
import lab
import pytest
from desktop import EVERYTHING, X11_SOCKET, app_config
from test_kills import kill_at_random

VICTIMS = {"hakurei", "hakurei-shim", "hakurei-init", "hakurei-relay", "xdg-dbus-proxy", "pipewire-pulse"}
SIZES = [(0, 25), *(pytest.param(seed, 125, marks=pytest.mark.slow) for seed in range(1, 5))]


@pytest.mark.timeout(900)
@pytest.mark.parametrize(("seed", "count"), SIZES)
def test_a_supervisor_or_helper_may_be_killed_at_any_step(desktop, public, seed, count):
    def host_state():
        return desktop.leftovers(), X11_SOCKET.stat().st_mode

    config = app_config(EVERYTHING, "pactl", "info", top={"system_bus": {"filter": True}}, share_runtime=True)
    traced = faults.Traced(public, config, desktop.env)
    assert traced.run().returncode == 0
    names = {step.process: step.name for step in traced.steps()}
    assert VICTIMS <= set(names.values())
    victims = sorted(process for process, name in names.items() if name in VICTIMS)
    kill_at_random(traced, traced.product_steps(), victims, host_state, seed, count, desktop.env)
