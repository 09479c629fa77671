"""The cosine noise schedule and its DDIM steps. csrc/diffusion/schedule.h is the runtime's twin."""

import math
from collections.abc import Iterable, Sequence


def alpha_bars(timesteps: int) -> list[float]:
    """Alpha-bar at each timestep: the share of a noisy sample's variance that is signal."""

    def curve(timestep: int) -> float:
        return math.cos((timestep / timesteps + 0.008) / 1.008 * math.pi / 2) ** 2

    products, alpha_bar = [], 1.0
    for timestep in range(timesteps):
        alpha_bar *= max(curve(timestep + 1) / curve(timestep), 0.001)
        products.append(alpha_bar)
    return products


def ddim_timesteps(timesteps: int, steps: int, schedules: Iterable[Sequence[int]] = ()) -> list[int]:
    """The timesteps that `steps` denoising steps visit: the model's schedule of that length, or evenly spaced ones."""
    for schedule in schedules:
        if len(schedule) == steps:
            return list(schedule)
    if steps == 1:
        return [timesteps - 1]
    return [round((timesteps - 1) * step / (steps - 1)) for step in reversed(range(steps))]
