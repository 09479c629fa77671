"""The view that the previews share."""

from dataclasses import dataclass

import numpy as np

from ardy_rt.geometry.quaternions import Doubles


@dataclass(frozen=True)
class Camera:
    """It looks at `target` [3] from `distance` metres. `focal` is in pixels of the `canvas`."""

    target: Doubles
    right_up_back: Doubles
    distance: float
    focal: float
    canvas: tuple[int, int]

    @property
    def cast(self) -> Doubles:
        """A matrix that flattens a point onto the floor, to the right of where it stands and away from the camera."""
        cast = np.eye(3)
        cast[:, 1] = (0.42 * self.right_up_back[0] - 0.3 * self.right_up_back[2]) * (1, 0, 1)
        return cast

    def project(self, points: Doubles) -> tuple[Doubles, Doubles]:
        """Canvas positions [..., 2] and pixels per metre [..., 1] for world points [..., 3]."""
        view = (points - self.target) @ self.right_up_back.T
        zoom = self.focal / np.maximum(self.distance - view[..., 2:], 0.05 * self.distance)
        return view[..., :2] * zoom * (1, -1) + np.array(self.canvas) / 2, zoom
