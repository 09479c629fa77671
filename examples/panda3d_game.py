"""A small third-person game: climb, jump, knock people down, sit on a bench, save and load.

pip install panda3d
python examples/panda3d_game.py [--model FOLDER] [--crowd N]
"""

import argparse
import math
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from direct.gui.OnscreenText import OnscreenText
from direct.showbase.ShowBase import ShowBase
from direct.task.Task import Task
from panda3d import core as p3d
from panda3d_level import BEFORE_BENCH, BENCH_HEADING, SEAT, Level, Place, draw_level
from panda3d_mannequin import Mannequin, build_rig

import ardy_rt

HELP = "WASD: move   Shift: run   Q: keep facing   Space: jump   F: punch   E: sit   F5, F9: save, load   Enter: prompt"
DIRECTIONS = {"w": (0, 1), "s": (0, -1), "a": (1, 0), "d": (-1, 0)}  # the camera looks along +Z
WALK, RUN = 1.2, 3.0  # m/s
PUNCH_REACH, BENCH_REACH, SIGHT = 0.6, 2.0, 4.0  # metres


@dataclass
class State:
    """What the game saves beside the characters' snapshots."""

    random: np.random.Generator
    sticks: Place  # [N, 2]: the velocity that each wants
    busy: Place  # [N]: seconds for which each ignores its stick
    seated: bool = False


class Game(ShowBase):
    """Member 0 of the crowd is the player, and the others are bystanders."""

    def __init__(self, model: ardy_rt.Model, bystanders: int = 8, realtime: bool = True) -> None:
        super().__init__()
        count, random = 1 + bystanders, np.random.default_rng(0)
        self.level = Level()
        self.crowd = model.crowd(
            count,
            "stand still",
            positions=[(0, -1), *random.uniform((-6, -6), (6, 0), (bystanders, 2))],
            scale=[1, *random.uniform(0.8, 1.1, bystanders)],
            terrain=self.level.terrain,
            acceleration=3,  # any brisker, and a sharp turn may make a walk into a jog
            seed=0,
            realtime=realtime,
        )
        self.head, self.fist = (model.skeleton.names.index(name) for name in ("Head", "LeftHand"))
        self.poses = self.crowd.advance(0)
        self.state = State(random, np.zeros((count, 2)), np.zeros(count))
        self.saved: tuple[list[bytes], State] | None = None
        self.facing: float | None = None
        self.held: set[str] = set()
        self.typed: str | None = None  # the prompt so far, while one is being typed
        self.build_scene(model.skeleton)
        self.listen_to_keys()
        self.task_mgr.add(self.on_frame, "play")

    def on_frame(self, task: Task) -> int:
        self.play(min(p3d.ClockObject.get_global_clock().dt, 0.1))
        return task.cont

    def play(self, dt: float) -> None:
        self.state.busy = np.maximum(self.state.busy - dt, 0)
        self.push_sticks(dt)
        for index in np.flatnonzero(self.state.busy == 0).tolist():
            self.steer(index)
        self.poses = self.crowd.advance(dt)
        for index, body in enumerate(self.bodies):
            self.collide(index)
            body.show(self.poses[index])
        if any(event.name == "strike" for event in self.poses.events.get(0, [])):
            self.strike()
        self.look_around()
        self.focus += (self.bodies[0].node.get_pos(self.render) - self.focus) * (1 - 0.5 ** (dt / 0.15))
        self.cam.set_pos(self.focus + p3d.Vec3(0, 6, 2.4))
        self.cam.look_at(self.focus + p3d.Vec3(0, 0, 0.3))

    def push_sticks(self, dt: float) -> None:
        """The keys push the player's, and a bystander has a new idea about every 3 s."""
        sticks, random = self.state.sticks, self.state.random
        way = sum((np.array(DIRECTIONS[key]) for key in self.held & DIRECTIONS.keys()), np.zeros(2))
        sticks[0] = (RUN if "shift" in self.held else WALK) * way / (np.linalg.norm(way) or 1)
        for index in 1 + np.flatnonzero(random.random(len(sticks) - 1) < dt / 3):
            way = random.normal(size=2)
            sticks[index] = random.choice([0, WALK, WALK]) * way / np.linalg.norm(way)

    def steer(self, index: int) -> None:
        """The stick sets the path, and the prompt must suit its speed."""
        member, place = self.crowd[index], self.poses.positions[index, 0, ::2]
        velocity = self.level.allowed_velocity(place, self.state.sticks[index])
        speed = np.linalg.norm(velocity)
        gait = "run" if speed > 1.6 else "walk" if speed > 0.4 else "stand still"
        if gait != member.text:
            member.set_prompt(gait)
        member.steer(velocity * (speed > 0.4), None if index else self.facing)

    def collide(self, index: int) -> None:
        """Root motion proposes a move, and the level has the last word."""
        move = self.poses.root_delta[index, ::2].astype(float)
        start = self.poses.positions[index, 0, ::2] - move
        allowed = move if index == 0 and self.state.seated else self.level.allowed_move(start, move)
        if (allowed != move).any():
            self.crowd[index].correct_root(allowed - move)
            self.poses.positions[index, :, ::2] += allowed - move

    def look_around(self) -> None:
        """Bystanders watch the player, who watches the nearest of them."""
        heads = self.poses.positions[:, self.head]
        distances = np.linalg.norm(heads - heads[0], axis=1)
        distances[0] = SIGHT
        self.crowd[0].look_at(heads[distances.argmin()] if distances.min() < SIGHT else None)
        for index in range(1, len(self.crowd)):
            self.crowd[index].look_at(heads[0] if distances[index] < SIGHT else None)

    def strike(self) -> None:
        gaps = self.poses.positions[1:, 0] - self.poses.positions[0, self.fist]
        for index, (x, y, z) in enumerate(gaps, 1):
            if math.hypot(x, z) < PUNCH_REACH and abs(y) < 1:
                self.crowd[index].steer(None)
                self.crowd[index].set_prompt("die for 3 seconds, then stand still")
                self.state.busy[index] = 7

    def perform(self, action: str) -> None:
        if not self.state.seated:
            self.crowd[0].play(action)

    def sit_or_rise(self) -> None:
        player, state = self.crowd[0], self.state
        way = BEFORE_BENCH - self.poses.positions[0, 0, ::2]
        if state.seated:
            player.clear()
            player.set_prompt("stand still")
            state.seated, state.busy[0] = False, 1.5  # steering any sooner would drag a seated body
        elif np.linalg.norm(way) < BENCH_REACH and way[1] > -0.3:
            seconds = math.hypot(*way) / WALK + 1
            player.steer(None)
            player.add(ardy_rt.Waypoint(player.time + seconds, BEFORE_BENCH, BENCH_HEADING))
            player.add(ardy_rt.Waypoint(player.time + seconds + 1.5, SEAT, BENCH_HEADING))
            player.set_prompt(f"walk for {seconds - 0.4:.1f} seconds, then sit")
            state.seated, state.busy[0] = True, math.inf

    def save(self) -> None:
        self.saved = [member.snapshot() for member in self.crowd], deepcopy(self.state)

    def load(self) -> None:
        if self.saved:
            for member, snapshot in zip(self.crowd, self.saved[0], strict=True):
                self.crowd.remove(member)
                self.crowd.add(resume=snapshot)
            self.state = deepcopy(self.saved[1])
            self.poses = self.crowd.advance(0)

    def on_key(self, key: str, down: bool) -> None:
        if self.typed is not None or down == (key in self.held):
            return
        self.held ^= {key}
        if key == "q":
            self.facing = self.poses[0].heading if down else None
        elif down and key in self.commands:
            self.commands[key]()
        elif down and self.state.busy[0] == math.inf and not self.state.seated:
            self.state.busy[0] = 0  # the keys take over from a typed prompt

    def on_enter(self) -> None:
        if self.typed and self.typed.strip() and not self.state.seated:
            self.crowd[0].set_prompt(self.typed)
            self.crowd[0].steer(None)  # the prompt decides where to go
            self.state.busy[0] = math.inf
        self.held, self.facing = set(), None
        self.show_typed("" if self.typed is None else None)

    def on_character(self, character: str) -> None:
        if self.typed is None:
            return
        if character == "\b":
            self.show_typed(self.typed[:-1])
        elif character.isprintable() and len(self.typed) < 200:
            self.show_typed(self.typed + character)

    def show_typed(self, typed: str | None) -> None:
        self.typed = typed
        self.caption.text = HELP if typed is None else f"> {typed}_"

    def listen_to_keys(self) -> None:
        self.commands = {
            "space": lambda: self.perform("jump"),
            "f": lambda: self.perform("punch_left"),
            "e": self.sit_or_rise,
            "f5": self.save,
            "f9": self.load,
        }
        for path in self.buttonThrowers or []:  # there are none offscreen
            thrower = path.node()  # type: ignore[attr-defined]
            thrower.set_modifier_buttons(p3d.ModifierButtons())  # "w" stays "w" with Shift held
            thrower.set_keystroke_event("character")
        for key in [*DIRECTIONS, "shift", "q", *self.commands]:
            self.accept(key, self.on_key, [key, True])
            self.accept(f"{key}-up", self.on_key, [key, False])
        self.accept("enter", self.on_enter)
        self.accept("escape", self.show_typed, [None])
        self.accept("character", self.on_character)

    def build_scene(self, skeleton: ardy_rt.Skeleton) -> None:
        self.disable_mouse()
        self.camLens.set_min_fov(40)
        self.set_background_color(0.1, 0.12, 0.16, 1)
        self.caption = OnscreenText(HELP, pos=(0, 0.92), scale=0.045, fg=(1, 1, 1, 1), mayChange=True)
        self.focus = p3d.Point3(0, 1, 1)
        # ardy-rt is Y-up and Panda3D is Z-up, so everything under this node is in ardy-rt's axes.
        world = self.render.attach_new_node("world")
        world.set_p(90)
        draw_level(world)
        rig = build_rig(skeleton)
        self.bodies = [Mannequin(rig, skeleton, world, member.scale) for member in self.crowd]
        for body in self.bodies[1:]:
            body.node.set_color(p3d.Vec4(tuple(self.state.random.uniform(0.5, 0.8, 3)), 1), 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A small third-person game. " + HELP)
    parser.add_argument("--model", metavar="FOLDER", help="default: the model that ships with ardy-rt")
    parser.add_argument("--crowd", metavar="N", type=int, default=8, help="bystanders (default: 8)")
    arguments = parser.parse_args()
    try:
        Game(ardy_rt.load(arguments.model), max(arguments.crowd, 0)).run()
    except ardy_rt.ArdyError as error:
        parser.exit(1, f"error: {error}\n")
