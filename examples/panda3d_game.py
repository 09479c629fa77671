"""A character driven by keys and typed prompts, among a wandering crowd.

pip install panda3d
python examples/panda3d_game.py [--model FOLDER] [--crowd N]
"""

import argparse
import itertools

import numpy as np
from direct.gui.OnscreenText import OnscreenText
from direct.showbase.ShowBase import ShowBase
from direct.task.Task import Task
from panda3d import core as p3d
from panda3d_mannequin import Mannequin, build_rig

import ardy_rt

HELP = "W A S D: move    Shift: run    Space: keep facing    Enter: type a prompt"
DIRECTIONS = {
    "w": (0, 1),
    "s": (0, -1),
    "a": (1, 0),
    "d": (-1, 0),
}  # (x, z), for a camera that looks along +Z
SPEEDS = {"walk": 1.2, "run": 3.0}  # m/s
ARENA = 8  # metres from the centre to each edge
REACH = ARENA - 0.4  # as far as a character's hips may go


class Game(ShowBase):
    def __init__(self, model: ardy_rt.Model, bystanders: int = 12, realtime: bool = True) -> None:
        super().__init__()
        self.random = np.random.default_rng(0)
        starts = np.vstack([(0, 0), self.random.uniform(-REACH, REACH, (bystanders, 2))])
        self.crowd = model.crowd(1 + bystanders, "stand still", positions=starts, seed=0, realtime=realtime)
        self.player = self.crowd[0]
        self.poses = self.crowd.advance(0)
        self.next_turns = np.zeros(len(self.crowd))  # when each bystander picks a new direction

        # ardy-rt is Y-up and Panda3D is Z-up, so everything under this node is in ardy-rt's axes.
        self.arena = self.render.attach_new_node("arena")
        self.arena.set_p(90)
        rig = build_rig(model.skeleton)
        self.bodies = [Mannequin(rig, model.skeleton, self.arena) for _ in self.crowd]
        for body, (x, z) in zip(self.bodies, starts, strict=True):
            body.node.set_pos(x, 0, z)
        for body in self.bodies[1:]:
            body.node.set_color(0.62, 0.67, 0.74, 1, 1)
        self.focus = p3d.Point3(0, 0, 0)
        self.build_scenery()

        self.held: set[str] = set()
        self.typed: str | None = None  # the prompt so far, while one is being typed
        self.listen_to_keys()
        self.task_mgr.add(self.on_frame, "play")

    def play(self, dt: float) -> None:
        self.wander()
        self.poses = self.crowd.advance(dt)
        for index, (member, body) in enumerate(zip(self.crowd, self.bodies, strict=True)):
            pose = self.poses[index]
            # Root motion proposes a move and the game's collisions have the last word.
            wanted = np.array(body.node.get_pos())[::2] + pose.root_delta[::2]
            x, z = allowed = np.clip(wanted, -REACH, REACH)
            if (allowed != wanted).any():
                member.correct_root(allowed - wanted)
            body.node.set_pos(x, 0, z)
            body.show(pose)
        self.focus += (self.bodies[0].node.get_pos(self.render) - self.focus) * (1 - 0.5 ** (dt / 0.15))
        self.cam.set_pos(self.focus + p3d.Vec3(0, 5.5, 2.8))
        self.cam.look_at(self.focus + p3d.Vec3(0, 0, 1))

    def on_frame(self, task: Task) -> int:
        self.play(min(p3d.ClockObject.get_global_clock().dt, 0.1))
        return task.cont

    def wander(self) -> None:
        for index in range(1, len(self.crowd)):
            if self.crowd.time >= self.next_turns[index]:
                way = self.random.uniform(-REACH, REACH, 2) - self.poses.positions[index, 0, ::2]
                self.crowd[index].set_prompt("walk")
                self.crowd[index].steer(SPEEDS["walk"] * way / np.linalg.norm(way))
                self.next_turns[index] = self.crowd.time + min(np.linalg.norm(way) / SPEEDS["walk"], 5)

    def steer(self) -> None:
        way = sum((np.array(DIRECTIONS[key]) for key in self.held & DIRECTIONS.keys()), np.zeros(2))
        facing = self.poses[0].heading if "space" in self.held else None
        gait = "run" if "shift" in self.held else "walk"
        self.player.set_prompt(gait if way.any() else "stand still")
        self.player.steer(SPEEDS[gait] * way / (np.linalg.norm(way) or 1), facing)

    def on_key(self, key: str, down: bool) -> None:
        if self.typed is None and down != (key in self.held):
            self.held ^= {key}
            self.steer()

    def on_enter(self) -> None:
        if self.typed is None:
            self.held.clear()
            self.steer()
            self.show_typed("")
            return
        if self.typed.strip():
            self.player.set_prompt(self.typed)
            self.player.steer(None)  # the prompt decides where to go, until the next key
        self.show_typed(None)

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
        for path in self.buttonThrowers or []:  # there are none offscreen
            thrower = path.node()  # type: ignore[attr-defined]
            thrower.set_modifier_buttons(p3d.ModifierButtons())  # "w" stays "w" with Shift held
            thrower.set_keystroke_event("character")
        for key in [*DIRECTIONS, "shift", "space"]:
            self.accept(key, self.on_key, [key, True])
            self.accept(f"{key}-up", self.on_key, [key, False])
        self.accept("enter", self.on_enter)
        self.accept("escape", self.show_typed, [None])
        self.accept("character", self.on_character)
        self.caption = OnscreenText(HELP, pos=(0, 0.9), scale=0.06, fg=(1, 1, 1, 1), mayChange=True)

    def build_scenery(self) -> None:
        self.disable_mouse()
        self.set_background_color(0.1, 0.12, 0.16, 1)
        floor, tile = self.render.attach_new_node("floor"), p3d.CardMaker("tile")
        floor.set_p(-90)
        for x, y in itertools.product(range(-ARENA, ARENA), repeat=2):
            tile.set_frame(x, x + 1, y, y + 1)
            tile.set_color((0.3, 0.33, 0.38, 1) if (x + y) % 2 else (0.35, 0.38, 0.43, 1))
            floor.attach_new_node(tile.generate())
        floor.flatten_strong()
        sun = self.render.attach_new_node(p3d.DirectionalLight("sun"))
        sky = self.render.attach_new_node(p3d.AmbientLight("sky"))
        sun.set_hpr(150, -45, 0)
        for light, strength in ((sun, 0.7), (sky, 0.4)):
            light.node().set_color((strength, strength, strength, 1))
            self.arena.set_light(light)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Drive a character among a crowd. " + HELP)
    parser.add_argument("--model", metavar="FOLDER", help="default: the model that ships with ardy-rt")
    parser.add_argument("--crowd", metavar="N", type=int, default=12, help="bystanders (default: 12)")
    arguments = parser.parse_args()
    try:
        Game(ardy_rt.load(arguments.model), max(arguments.crowd, 0)).run()
    except ardy_rt.ArdyError as error:
        parser.exit(1, f"error: {error}\n")
