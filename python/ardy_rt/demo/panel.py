"""The controls. viser calls back on threads of its own, so orders queue until the main loop takes them."""

import html
import math
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import viser

from ardy_rt.demo.extras import MOST_EXTRAS
from ardy_rt.demo.prompting import PromptReader, action_prompts
from ardy_rt.demo.world import RECORDED_SECONDS, World, floor_point
from ardy_rt.errors import ArdyError
from ardy_rt.text.actions import has_words

_ACTIONS_WIDTH = 260  # pixels
_TEXT_STYLE = "padding: 0 0.75em 0.5em; font-size: 0.8em; white-space: pre-wrap; overflow-wrap: anywhere"


def _plain(text: str, role: str, style: str = "") -> str:
    return f'<div role="{role}" style="{_TEXT_STYLE}; {style}">{html.escape(text)}</div>' if text else ""


def _assign(control: Any, value: object) -> None:
    control.value = value  # mypy takes viser's setter for a read-only property


class Panel:
    def __init__(self, server: viser.ViserServer, world: World) -> None:
        self._world = world
        self._orders: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._reader = PromptReader(world.model)
        self._understood: tuple[str, list[str]] = ("", [])
        gui = server.gui
        gui.configure_theme(show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()  # a floating panel would hide part of the scene
        self._status = gui.add_html("")
        self._add_prompting(gui)
        self._add_steering(gui)
        crowd = gui.add_slider("Crowd", 0, MOST_EXTRAS, 1, world.extras.wanted)
        crowd.on_update(self._queued(lambda _: self._resize_crowd(crowd.value)))
        downloads = gui.add_button_group(f"Last {RECORDED_SECONDS} s", ("Download .glb", "Download .bvh"))
        downloads.on_click(self._download)
        self._add_actions(gui)
        server.scene.on_click()(self._queued(self._walk_to))
        server.scene.on_click(modifier="shift")(self._queued(self._walk_to))

    def _add_prompting(self, gui: viser.GuiApi) -> None:
        with gui.add_form(None) as form:
            self._prompt = gui.add_text("Prompt", self._world.prompt, hint="Press Enter to play it")
        form.on_submit(self._queued(lambda _: self._set_prompt(self._prompt.value)))
        self._notice = gui.add_html("")

    def _add_actions(self, gui: viser.GuiApi) -> None:
        self._actions: dict[str, viser.GuiButtonHandle] = {}
        panel = gui.add_panel()
        with panel.add_tab("Actions"):
            search = gui.add_text("Search", "")
            self._found = gui.add_html("")
            for name, prompt in sorted(action_prompts(self._world.model).items(), key=lambda each: each[1]):
                self._actions[name] = gui.add_button(prompt, color="gray")
                self._actions[name].on_click(self._queued(self._play_action))
        panel.dock_left()
        panel.set_width(_ACTIONS_WIDTH)
        search.on_update(self._queued(lambda _: self._search(search.value)))
        self._search("")

    def _add_steering(self, gui: viser.GuiApi) -> None:
        with gui.add_folder("Movement"):
            gui.add_html(_plain("Click the floor to walk; Shift adds a stop.", "note"))
            self._steering = gui.add_checkbox("Steer", False)
            self._direction = gui.add_slider("Direction (°)", -180, 180, 5, 0)
            self._speed = gui.add_slider("Speed (m/s)", 0.0, 4.0, 0.1, 1.2)
            self._face_ahead = gui.add_checkbox("Face ahead", True)
            self._facing = gui.add_slider("Facing (°)", -180, 180, 5, 0)
        for control in (self._steering, self._direction, self._speed, self._face_ahead, self._facing):
            control.on_update(self._queued(self._steer))

    def _queued(self, order: Callable[[Any], object]) -> Callable[[Any], Any]:
        # viser runs coroutines in the order of their events, and plain functions in any order.
        async def enqueue(event: viser.GuiEvent[Any] | viser.SceneClickEvent) -> None:
            if event.client is not None:  # without one, the change was this program's own
                self._orders.put(partial(order, event))

        return enqueue

    def obey(self) -> None:
        """Carries out what visitors have asked for since the last call."""
        for order in [*(self._orders.get() for _ in range(self._orders.qsize())), self._play_what_is_read]:
            try:
                order()
            except ArdyError as error:
                self._show_notice(str(error))

    def warn(self, message: Warning | str, *_: object, **__: object) -> None:
        """Stands in for `warnings.showwarning`, on any thread."""
        self._orders.put(partial(self._show_notice, str(message)))

    def show_status(self, latency: float | None, frame_cost: float) -> None:
        """Both are in seconds."""
        world = self._world
        text, names = self._understood
        is_news = names and text == world.prompt and names != [text.replace(" ", "_")]
        lines = (
            f"Playing: {world.prompt or '(no prompt)'}" + (f" [{', then '.join(names)}]" if is_news else ""),
            *([f"Waiting for the text encoder: {self._reader.waiting}"] if self._reader.waiting else []),
            f"Command to new motion: {'...' if latency is None else f'{1e3 * latency:.1f} ms'}",
            f"Playing and sending a frame: {1e3 * frame_cost:.1f} ms",
            f"Characters: {1 + len(world.extra_poses)}, underruns: {world.underruns}, on {world.model.backend}",
        )
        self._status.content = _plain("\n".join(lines), "status")

    def _show_notice(self, text: str) -> None:
        self._notice.content = _plain(text, "alert", "color: #b45309")

    def _set_prompt(self, text: str) -> None:
        self._show_notice("")
        self._reader.ask(text)

    def _play_what_is_read(self) -> None:
        if answer := self._reader.answer():
            self._understood = answer
            self._world.set_prompt(answer[0])

    def _play_action(self, event: viser.GuiEvent[Any]) -> None:
        _assign(self._prompt, event.target.label)
        self._set_prompt(event.target.label)

    def _search(self, words: str) -> None:
        for name, button in self._actions.items():
            button.visible = has_words(name, button.label, words)
        found = sum(button.visible for button in self._actions.values())
        self._found.content = _plain(f"{found} of {len(self._actions)} actions", "note")

    def _resize_crowd(self, size: int) -> None:
        self._world.extras.wanted = min(max(size, 0), MOST_EXTRAS)

    def _steer(self, event: viser.GuiEvent[Any]) -> None:
        if event.target is self._speed and self._world.waypoints:
            self._world.change_pace(self._speed.value)
            return
        if event.target is self._facing:
            _assign(self._face_ahead, False)
        if event.target in (self._direction, self._speed, self._facing):
            _assign(self._steering, True)
        if self._steering.value:
            facing = None if self._face_ahead.value else math.radians(self._facing.value)
            self._world.steer(math.radians(self._direction.value), self._speed.value, facing)
        else:
            self._world.let_go()

    def _walk_to(self, click: viser.SceneClickEvent) -> None:
        place = floor_point(click.ray_origin, click.ray_direction)
        if place is not None:
            _assign(self._steering, False)
            self._world.walk_to(place + self._world.focus, self._speed.value, click.modifier == "shift")

    def _download(self, event: viser.GuiEvent[viser.GuiButtonGroupHandle]) -> None:
        """Runs on viser's pool, so that the picture keeps moving."""
        name = "ardy-rt.bvh" if event.target.value.endswith(".bvh") else "ardy-rt.glb"
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            self._world.recording().save(path)
            if event.client is not None:
                event.client.send_file_download(name, path.read_bytes(), save_immediately=True)
