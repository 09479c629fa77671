"""The 3D scene. The world's focus is drawn at the origin, so every visitor's camera follows the lead freely."""

import math

import numpy as np
import viser

from ardy_rt.demo.figures import Figure, InstancedFigures
from ardy_rt.demo.world import World

_GRID_PERIOD = 5.0  # metres
_LOOK_AT = np.array([0.0, 0.8, 0.0])
_TO_CAMERA = np.array([-0.3, 0.4, 0.87])
_CROWD_RADII = 2.6  # the camera's distance, at which a square window shows the whole crowd
_MARKER_COLOUR = (40, 180, 110)
_LYING_FLAT = (math.sqrt(0.5), math.sqrt(0.5), 0.0, 0.0)  # turns a cylinder's Z axis upright


class View:
    def __init__(self, server: viser.ViserServer, world: World) -> None:
        self._server, self._world = server, world
        server.scene.set_up_direction("+y")
        server.initial_camera.look_at = _LOOK_AT
        server.initial_camera.up = (0.0, 1.0, 0.0)
        server.initial_camera.fov = math.radians(45)
        self._grid = server.scene.add_grid(
            "/floor",
            100,
            100,
            plane="xz",
            cell_size=1.0,
            section_size=_GRID_PERIOD,
            section_color=(170, 170, 170),
            fade_distance=45,
        )
        self._lead = Figure(server.scene, world.model.skeleton)
        self._extras = InstancedFigures(server.scene, world.model.skeleton)
        self._markers: list[viser.CylinderHandle] = []
        self._framed_radius = 0.0

    def draw(self) -> None:
        world = self._world
        origin = np.array([world.focus[0], 0.0, world.focus[1]], np.float32)
        roots = np.vstack([world.pose.positions[:1], world.extra_poses.positions[:, 0]])
        local = np.concatenate([world.pose.rotations[None], world.extra_poses.rotations])
        positions, xyzw = world.model.skeleton.forward_kinematics(roots - origin, local)
        wxyz = np.roll(xyzw, 1, axis=-1)
        with self._server.atomic():
            self._lead.show(positions[0], wxyz[0])
            self._extras.show(positions[1:], wxyz[1:])
            self._grid.position = -(origin % _GRID_PERIOD)
            self._draw_markers()
        if world.extras.radius != self._framed_radius:
            self._frame_crowd(world.extras.radius)

    def _frame_crowd(self, radius: float) -> None:
        """Moves each camera in or out, on the line along which its visitor looks."""
        self._framed_radius, distance = radius, _CROWD_RADII * radius
        self._server.initial_camera.position = _LOOK_AT + distance * _TO_CAMERA
        for client in self._server.get_clients().values():
            back = client.camera.position - client.camera.look_at
            with client.atomic():
                client.camera.position = _LOOK_AT + distance * back / np.linalg.norm(back)
                client.camera.look_at = _LOOK_AT

    def _draw_markers(self) -> None:
        waypoints = self._world.waypoints
        while len(self._markers) > len(waypoints):
            self._markers.pop().remove()
        for index in range(len(self._markers), len(waypoints)):
            self._markers.append(
                self._server.scene.add_cylinder(
                    f"/markers/{index}", 0.3, 0.02, _MARKER_COLOUR, wxyz=_LYING_FLAT
                )
            )
        for marker, waypoint in zip(self._markers, waypoints, strict=True):
            x, z = np.asarray(waypoint.position) - self._world.focus
            marker.position = (x, 0.01, z)
