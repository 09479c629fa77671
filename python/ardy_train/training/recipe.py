"""Every setting of a training run. The defaults are those that made the included model."""

from dataclasses import dataclass, field

from ardy_train.data.settings import Splicing
from ardy_train.networks.causal.config import CausalConfig


@dataclass(frozen=True)
class Optimising:
    warm_up_steps: int = 60
    decay_share: float = 0.5  # of the steps, over which the rate falls
    final_share: float = 0.01  # of the peak rate
    largest_gradient: float = 1.0  # its norm
    momentum: float = 0.93  # Muon's
    weight_decay: float = 0.03  # Muon's
    betas: tuple[float, float] = (0.9, 0.98)  # AdamW's


@dataclass(frozen=True)
class VaeLosses:
    """The weight of each loss, and what it is measured on."""

    position: float = 1.0
    velocity: float = 1.5
    acceleration: float = 1.2
    rotation: float = 0.25
    rotation_rate: float = 0.3
    feet: float = 1.5
    contacts: float = 0.03
    divergence: float = 0.006
    tokens: int = 8  # of each stream in a batch
    root_noise: float = 0.02


@dataclass(frozen=True)
class DenoiserLosses:
    """The weight of each loss."""

    latent: float = 1.0
    draft: float = 0.5
    root: float = 1.0
    joints: float = 1.5
    velocity: float = 2.0
    jerk: float = 1.5
    feet: float = 4.0
    path: float = 1.5
    heading: float = 0.3
    target: float = 3.0
    approach: float = 2.0
    orientation: float = 0.1


@dataclass(frozen=True)
class BodyLosses:
    """Weights inside the losses that the VAE and the denoiser share."""

    worst_joint: float = 0.3  # beside the mean of all
    foot_height: float = 0.2  # beside a planted foot's slide


@dataclass(frozen=True)
class Windowing:
    """How windows and their history are cut from a stream. A bare share is a chance."""

    windows: int = 12  # that share one pass over the history
    extra_history: int = 4  # tokens beyond the sliding window
    from_start: float = 0.2
    short_history: float = 0.1
    history_noise: float = 0.35  # the largest deviation
    history_noise_power: float = 1.5  # of the uniform draw that scales it
    root_noise_share: float = 0.2
    extra_noisiest: int = 3  # further lots for the noisiest timestep, which decides what happens


@dataclass(frozen=True)
class Prompting:
    """Which action's code a window is given. A bare share is a chance."""

    noise: float = 0.012
    dropped: float = 0.07
    dropped_if_constrained: float = 0.1
    # A constrained window may be called by the plain gait that suits its speed.
    as_gait: float = 0.2
    as_gait_if_uncaptioned: float = 0.85
    gait_speeds: tuple[float, float] = (0.35, 2.0)  # m/s, between standing, walking and running
    speed_noise: float = 0.3
    forwardness: float = 1.5  # the least ratio of forward to sideways speed
    highest_hands: tuple[float, float] = (0.12, 0.45)  # m above the hips, below and at a run
    highest_feet: float = -0.4
    lowest_hips: float = 0.85  # m above the floor


@dataclass(frozen=True)
class Constraining:
    """The chance of each kind of constraint. "Planned" is said of a window that is on its way to a goal."""

    keyframe: float = 0.09
    joint_target: float = 0.14
    waypoint: float = 0.07
    path: float = 0.22
    path_if_uncaptioned: float = 0.6
    path_to_keyframe: float = 0.6
    path_if_planned: float = 0.15
    path_to_foot: float = 0.6
    path_ends_at_goal: float = 0.7
    heading: float = 0.45
    tracked: float = 0.07  # joints are constrained in a run of frames
    oriented: float = 0.3
    only_oriented: float = 0.35
    more_joints: tuple[float, float] = (0.2, 0.07)  # a second and a third
    joint_odds: tuple[tuple[str, float], ...] = (("Hand", 14.0), ("Foot", 5.0), ("Head", 3.0), ("Hips", 2.0))
    other_joint_odds: float = 0.6
    future_slots: tuple[float, ...] = (0.2, 0.2, 0.12)
    future_powers: tuple[float, ...] = (1.0, 1.0, 2.5)  # of the uniform draw of a frame in each future span
    second_slot: float = 0.25
    starts_late: float = 0.08
    outlasts_window: float = 0.75
    drawn: float = 0.65  # a path is without the sway of the steps
    stray: tuple[float, float, float] = (0.15, 0.15, 0.4)  # the largest deviations from it: m, m and radians
    stray_power: float = 3.0


@dataclass(frozen=True)
class Keeping:
    """How fine-tuning keeps what the base model knew."""

    streams: int = 400  # that the base model plays, for both networks to be held to its own
    batch_share: float = 1.0  # of those in a step, for each stream of the new data
    episode_seconds: tuple[float, float] = (1.2, 5.0)
    plain_prompts: tuple[str, ...] = ("stand still", "walk", "run")  # the first is for rest
    plain_share: float = 0.35  # of the episodes are one of those
    steered_share: float = 0.3  # of the streams follow a path
    switched: float = 0.3  # the chance that a window is asked for some other action
    root: float = 4.0  # the weights of the distances from the base model's prediction
    latent: float = 4.0
    joints: float = 3.0  # and from its decoder's
    contacts: float = 0.01
    shield_threshold: float = 0.03  # see `measure_shields`
    shield_batches: int = 4
    shield_batch: int = 48
    # Clips of old actions are spliced with the new ones, to teach the changes between them.
    neighbours: int = 40  # actions besides the plain gaits
    clips: int = 6  # of each plain gait, and of each action that the new data extends
    new_share: float = 0.8  # of the spliced episodes
    near_frames: int = 40  # a window is learned from if a new action is this close to it


@dataclass(frozen=True)
class Recipe:
    """Together with the data, this decides the result. Streams and batches are totals over all processes."""

    sizes: CausalConfig
    streams: int  # that batches are cut from
    fresh_streams: int  # that replace the oldest at each step
    batch: int
    vae_steps: int
    steps: int  # the denoiser's
    learning_rate: float
    seed: int = 0
    vae_batch_share: float = 4 / 3
    vae_rate_share: float = 2 / 3
    splicing: Splicing = field(default_factory=Splicing)
    optimising: Optimising = Optimising()
    vae_losses: VaeLosses = VaeLosses()
    losses: DenoiserLosses = DenoiserLosses()
    body_losses: BodyLosses = BodyLosses()
    windowing: Windowing = Windowing()
    prompting: Prompting = Prompting()
    constraining: Constraining = Constraining()
    keeping: Keeping = Keeping()

    @property
    def vae_batch(self) -> int:
        return round(self.batch * self.vae_batch_share)

    @property
    def vae_learning_rate(self) -> float:
        return self.learning_rate * self.vae_rate_share
