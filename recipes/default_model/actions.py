"""The default model's actions. A take's description gives the kind of action; the motion says when."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ardy_train.data.measures import Mask, Measures, around, within

LEFT, RIGHT = 0, 1


Rule = Callable[[Measures], Mask]


def travelling(m: Measures) -> Mask:
    """Takes of plain walking, running, turning and stopping."""
    plain = m.titled(r"o3de/|walk|run|jog|side ?step(left|right)|_stand\b")
    styled = m.titled(
        r"100style|mesh2motion|box|hop|leap|jump|skip|duck|over|push|stealth|exagg|ready|bow|Male2_E|squat|bend"
    )
    return plain & ~styled


def _ahead(m: Measures, slowest: float, fastest: float) -> Mask:
    aligned = np.abs(m.leftward) < 0.1 + 0.2 * np.abs(m.forward)
    return travelling(m) & m.upright & aligned & within(m.forward, slowest, fastest)


def _walk(m: Measures, slowest: float, fastest: float) -> Mask:
    return _ahead(m, slowest, fastest) & ~m.running & m.steady & (np.abs(m.turn) < 0.2)


def _run(m: Measures, slowest: float, fastest: float) -> Mask:
    return _ahead(m, slowest, fastest) & m.running & m.steady & (np.abs(m.turn) < 0.35)


def _stand(m: Measures) -> Mask:
    relaxed = (m.hand_rise.max(axis=1) < -0.42) & (m.hand_speed.max(axis=1) < 0.15) & (m.stance_width < 0.42)
    still = m.feet_still & (m.speed < 0.06) & (np.abs(m.turn) < 0.1)
    return (travelling(m) | m.titled("reactidle|wait|Idle_Loop")) & m.upright & relaxed & still


def _crouched(m: Measures) -> Mask:
    return m.titled("crouch") & ~m.titled("lie") & (m.height < 0.8)


def _jump(m: Measures, takes: str, slowest: float, fastest: float) -> Mask:
    flight = (m.clearance > 0.1) & within(m.speed, slowest, fastest) & (np.ptp(m.foot_height, axis=1) < 0.08)
    return m.titled(takes) & around(flight, 12, 10)


def _kick(m: Measures, side: int) -> Mask:
    takes = m.titled("Male2_G") & ~m.titled("spin|capoeira|double|BackKick")
    return takes & around(m.foot_height[:, side] > 0.6, 11, 14)


def _punch(m: Measures, side: int) -> Mask:
    extended = (m.hand_reach[:, side] > 0.42) & (m.strike_speed[:, side] > 2.5)
    return m.titled("Male2_E.*(jab|cross|hook)") & around(extended, 8, 9)


def _wave(m: Measures, side: int) -> Mask:
    raised = (m.hand_rise[:, side] > 0.15) & (m.hand_sway[:, side] > 0.25)
    return m.titled("/14_.*wave") & raised & (m.hand_rise[:, 1 - side] < -0.3)


def _sided(name: str, rule: Callable[[Measures, int], Mask]) -> dict[str, Rule]:
    return {f"{name}_left": lambda m: rule(m, LEFT), f"{name}_right": lambda m: rule(m, RIGHT)}


def _turn_towards(m: Measures, side: int, slowest: float, fastest: float) -> Mask:
    return within(m.turn if side == LEFT else -m.turn, slowest, fastest)


def _sidestep(m: Measures, side: int) -> Mask:
    sideways = m.leftward if side == LEFT else -m.leftward
    square = (np.abs(m.forward) < 0.1 + 0.35 * sideways) & (np.abs(m.turn) < 0.35)
    takes = travelling(m) & m.titled("side ?step|sideways")
    return takes & m.upright & around(square & within(sideways, 0.35, 1.7), 3, 3) & (sideways > 0.1)


def _active(m: Measures, takes: str) -> Mask:
    return m.titled(takes) & ((m.hand_speed.max(axis=1) > 0.25) | (m.speed > 0.2))


def _styled_walk(m: Measures, style: str) -> Mask:
    return m.titled(style) & (m.forward > 0.7) & (np.abs(m.turn) < 0.6)


def _jumping_jacks(m: Measures) -> Mask:
    overhead = around(m.hand_rise.min(axis=1) > 0.25, 12, 12)
    return m.titled("jumping jacks") & overhead & around(m.clearance > 0.03, 6, 6) & (m.speed < 0.3)


RULES: dict[str, Rule] = {
    "stand": _stand,
    "walk": lambda m: _walk(m, 1.05, 1.55),
    "walk_slowly": lambda m: _walk(m, 0.5, 0.97),
    "walk_fast": lambda m: _walk(m, 1.6, 2.3),
    "jog": lambda m: _run(m, 1.6, 2.6),
    "run": lambda m: _run(m, 2.7, 4.0),
    "sprint": lambda m: _ahead(m, 3.8, 7.0) & (np.abs(m.turn) < 0.4),
    "walk_backward": lambda m: _ahead(m, -1.4, -0.5) & ~m.running & (np.abs(m.turn) < 0.3),
    "run_backward": lambda m: _ahead(m, -4.0, -1.5) & (np.abs(m.turn) < 0.4),
    **_sided("walk", lambda m, side: _ahead(m, 0.7, 1.6) & ~m.running & _turn_towards(m, side, 0.5, 1.4)),
    **_sided("run", lambda m, side: _ahead(m, 2.0, 4.5) & m.running & _turn_towards(m, side, 0.6, 1.8)),
    **_sided("turn", lambda m, side: travelling(m) & (m.speed < 0.3) & _turn_towards(m, side, 0.7, 3.0)),
    **_sided("sidestep", _sidestep),
    "walk_angrily": lambda m: _styled_walk(m, "Angry"),
    "walk_happily": lambda m: _styled_walk(m, "Elated"),
    "skip": lambda m: m.titled(r"accad.*skip") & around(m.clearance > 0.06, 6, 6) & (m.forward > 1),
    "crouch": lambda m: _crouched(m) & (m.speed < 0.12) & (m.height < 0.62),
    "crouch_walk": lambda m: _crouched(m) & (m.forward > 0.35) & m.titled("Crouching|Crouch_Fwd"),
    "jump": lambda m: _jump(m, r"cmu.*\d (high )?jump($|,| up and)", 0, 0.45),
    "jump_forward": lambda m: _jump(m, "forward jump|Hop Stop", 0.7, 4),
    "jumping_jacks": _jumping_jacks,
    "squat": lambda m: m.titled("squats") & around((m.height < 0.65) & (m.trunk_rise > 0.3), 10, 10),
    **_sided("kick", _kick),
    **_sided("punch", _punch),
    "box": lambda m: m.titled("boxing") & (m.hand_rise.min(axis=1) > -0.3),
    **_sided("wave", _wave),
    "wave_both": lambda m: m.titled("wave") & ((m.hand_rise > 0.05) & (m.hand_sway > 0.55)).all(axis=1),
    "dance": lambda m: _active(m, "mesh2motion/Dance"),
    "salsa": lambda m: _active(m, "salsa") & (np.abs(m.turn) < 1.5),
    "bow": lambda m: m.titled("bow") & around((m.trunk_rise < 0.4) & (m.speed < 0.3), 10, 10),
    "pick_up": lambda m: m.titled("A0?5_PickUp|scoop") & around(m.height + m.trunk_rise < 0.95, 14, 14),
    "look_around": lambda m: m.titled("_Look") & (m.speed < 0.25),
    "talk": lambda m: _active(m, "Conversation|Talking") & (m.speed < 0.25),
}

# Uncaptioned material, which teaches the model to follow constraints wherever they lead.
UNCAPTIONED: dict[str, Rule] = {
    "(roam)": lambda m: travelling(m) | m.titled("100style"),
    "(anything)": lambda m: ~travelling(m) & ~m.titled("reactidle|salsa|Lie|Crawl|Death"),
}


def _settings(kind: str, weights: dict[str, float], **columns: bool) -> dict[str, dict[str, Any]]:
    return {
        name.replace("SIDE", side): {"kind": kind, "weight": weight, "plain": False} | columns
        for name, weight in weights.items()
        for side in ("left", "right")
    }


# Their columns in the captions table.
SETTINGS = {
    **_settings("hold", {"stand": 5}, plain=True),
    **_settings("gait", {"walk": 6, "walk_slowly": 1.5, "walk_fast": 1.5, "walk_backward": 2}, plain=True),
    **_settings("gait", {"run": 4.5, "jog": 1.5, "sprint": 1, "run_backward": 0.7}, plain=True),
    **_settings(
        "hold", {"walk_SIDE": 1, "run_SIDE": 0.8, "turn_SIDE": 1.2, "sidestep_SIDE": 1.3}, plain=True
    ),
    **_settings("gait", {"walk_angrily": 0.5, "walk_happily": 0.5, "skip": 0.7, "crouch_walk": 0.8}),
    **_settings("hold", {"crouch": 1.8, "jumping_jacks": 0.8, "dance": 1.5, "salsa": 1, "get_up": 0.8}),
    **_settings("once", {"jump": 2, "jump_forward": 1, "squat": 0.6, "kick_SIDE": 1.4}),
    **_settings("once", {"bow": 0.5, "pick_up": 0.6}),
    **_settings("once", {"punch_SIDE": 1.4}, layer=True),
    **_settings(
        "hold", {"wave_SIDE": 1.6, "wave_both": 0.5, "box": 1, "look_around": 0.5, "talk": 0.6}, layer=True
    ),
    **_settings("hold", {"(roam)": 12}, plain=True),
    **_settings("hold", {"(anything)": 4}),
}
