"""What the number of denoising steps does to the network's own output.

python benchmarks/steps.py [--model FOLDER] [--steps N ...]

To compare timesteps, change `schedules` in the manifest of a copy of the model.
"""

import argparse

import numpy as np

import ardy_rt
from ardy_rt import Motion
from ardy_rt.geometry.skeleton import Floats
from ardy_train.data.clip import Clip
from ardy_train.evaluation.physical import foot_slide, jerk

SEEDS = 20
GESTURES = ("stir", "saw", "sweep", "play_drums", "chop_food", "talk")


def speeds(motion: Motion, joint: str) -> Floats:
    places = motion.positions[:, motion.skeleton.index(joint)]
    return np.asarray(np.linalg.norm(np.diff(places, axis=0), axis=1) * motion.fps)


def figures(model: ardy_rt.Model, steps: int) -> dict[str, str]:
    def clips(action: str, before: str = "stand", seeds: int = SEEDS) -> list[Motion]:
        """5 s of `action`, after 2 s of `before`."""
        prompts = [(0, before), (2, action)]
        return model.generate(prompts, 7, seed=0, num_samples=seeds, steps=steps, cleanup=False)

    def peak(action: str, joint: str) -> float:
        return float(np.mean([speeds(motion, joint).max() for motion in clips(action)]))

    def spread(action: str) -> float:
        poses = np.array(
            [Clip.of(motion).local_positions()[-80:].mean(axis=0) for motion in clips(action, seeds=4)]
        )
        return float(np.linalg.norm(poses - poses.mean(axis=0), axis=-1).mean())

    gestures = [speeds(motion, "RightHand")[-60:].mean() for name in GESTURES for motion in clips(name)]
    spreads = [spread(name) for name in list(model.actions)[::3]]
    walks = [motion.positions[-80:] for motion in clips("walk")]
    running = [np.append(speeds(motion, "Hips")[40:] > 2.2, True) for motion in clips("run", "walk")]
    return {
        "Peak speed of a punching hand, m/s": f"{peak('punch_right', 'RightHand'):.1f}",
        "Peak speed of a kicking foot, m/s": f"{peak('kick_right', 'RightFoot'):.1f}",
        "Mean hand speed in six small gestures, m/s": f"{np.mean(gestures):.2f}",
        "Spread of the mean pose between seeds, cm": f"{100 * np.mean(spreads):.1f}",
        "Foot slide in a walk, m/s": f"{np.mean(list(map(foot_slide, walks))):.3f}",
        "Jerk while standing, m/s³": f"{np.mean([jerk(motion.positions) for motion in clips('stand')]):.1f}",
        "From a walk to 2.2 m/s when told to run, s": f"{np.argmax(running, axis=1).mean() / model.fps:.2f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--steps", type=int, nargs="+", default=[1, 2, 3, 4, 10])
    arguments = parser.parse_args()
    model = ardy_rt.load(arguments.model, threads=1)
    columns = [figures(model, steps) for steps in arguments.steps]
    print("| Steps |", " | ".join(map(str, arguments.steps)), "|")
    print("|---" * (1 + len(columns)) + "|")
    for title in columns[0]:
        print("|", " | ".join([title, *(column[title] for column in columns)]), "|")


if __name__ == "__main__":
    main()
