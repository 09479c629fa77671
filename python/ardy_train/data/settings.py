"""What can be tuned about splicing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Splicing:
    """Most are the chance that an episode, which is a few seconds of one action, is of some sort."""

    frames: int = 384  # in a stream
    setting_off: float = 0.5  # plain travel after standing
    stopping: float = 0.07  # standing after anything
    stopping_from_run: float = 0.15
    calm: float = 0.35  # one still pose after another
    similar: float = 0.2  # an action whose name starts like that of the one before
    on_the_move: float = 0.3  # a layered action or a styled gait, along a path, after plain travel
    getting_up: float = 0.2  # after a posture
    for_goal: float = 0.28  # explained by a constraint ahead, and not by the prompt
    out_of_step: float = 0.55  # a walk at another phase, for a foot's target; about half that for other gaits
    reaching: float = 0.16
    swerving: float = 0.09
    repeating: float = 0.5  # a short one-shot is played again; half that for a long one
    interrupted: float = 0.2  # a one-shot is cut short, unless it leaves the floor
    held: float = 0.1  # a one-shot is repeated until an arbitrary moment
    layer_examples: int = 20  # clips made for each layered action
    longest_transition: float = 2.8  # seconds; a slower way into or out of a posture is sped up
