"""Writes a motion data set as Parquet files, with Ray Data. docs/bulk.md describes it.

Row i has the seed --seed plus i, so the rows do not depend on the workers, on the batches or on a retry.
"""

import argparse
import os
from pathlib import Path
from typing import Any

import numpy as np

import ardy_rt

ARRAYS = ("positions", "rotations", "contacts", "headings")


class Sampler:
    """One worker. Ray sends it the model as a pickle, from which it loads its own copy, once."""

    def __init__(self, model: ardy_rt.Model, seconds: float) -> None:
        self.model, self.seconds = model, seconds

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        (prompt,), (seed,), (count,) = batch["prompt"], batch["seed"], batch["count"]
        motions = self.model.generate(str(prompt), self.seconds, seed=seed, num_samples=count)
        columns = {
            "seed": seed + np.arange(count),
            "prompt": [str(prompt)] * count,
            "fps": [self.model.fps] * count,
        }
        return columns | {name: np.stack([getattr(motion, name) for motion in motions]) for name in ARRAYS}


def batches(prompts: list[str], samples: int, size: int, seed: int) -> list[dict[str, Any]]:
    """`samples` clips of each prompt, in batches of at most `size`."""
    return [
        {"prompt": prompt, "seed": seed + index * samples + first, "count": min(size, samples - first)}
        for index, prompt in enumerate(prompts)
        for first in range(0, samples, size)
    ]


def write(model: ardy_rt.Model, prompts: list[str], arguments: argparse.Namespace) -> None:
    if arguments.address == "local":
        # Despite its name, this is what keeps Ray on loopback on Linux too. Ray reads it on import.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    ray.init(arguments.address, include_dashboard=False)
    jobs = batches(prompts, arguments.samples, arguments.batch, arguments.seed)
    ray.data.from_items(jobs, override_num_blocks=len(jobs)).map_batches(
        Sampler,
        fn_constructor_args=(model, arguments.seconds),
        batch_size=1,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=arguments.workers),
        num_cpus=1,
        num_gpus=int(model.backend == "cuda"),
    ).write_parquet(arguments.output, mode=ray.data.SaveMode.ERROR)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("output", help="a new folder that every machine can write to, or a bucket's address")
    add("--prompts", nargs="+", help="default: each of the model's actions")
    add("--samples", type=positive, default=100, help="clips of each prompt")
    add("--seconds", type=float, default=5, help="of each clip")
    add("--seed", type=int, default=0)
    add("--batch", type=positive, default=100, help="clips that a worker makes at once; thousands suit a GPU")
    add("--workers", type=positive, help="the most at once (default: as many as the cluster has room for)")
    add("--model", help="a Hub id, or a folder that every machine has (default: the bundled model)")
    add("--backend", choices=["cpu", "cuda"], default="cpu")
    add("--address", default="local", help="of a Ray cluster (default: start one on this machine)")
    arguments = parser.parse_args()
    if "://" not in arguments.output:
        if (path := Path(arguments.output).absolute()).exists():
            parser.error(f"{path} exists already")
        arguments.output = str(path)
    try:
        model = ardy_rt.load(arguments.model, backend=arguments.backend, threads=1)
        prompts = arguments.prompts or list(model.actions)
        if not prompts:
            parser.error("this model has no list of actions, so give --prompts")
        for prompt in prompts:  # A mistake is found here, and not hours later on a worker.
            model.generate(prompt, arguments.seconds, seed=arguments.seed)
    except ardy_rt.ArdyError as error:
        parser.error(str(error))
    write(model, prompts, arguments)
    print(f"wrote {len(prompts) * arguments.samples} clips to {arguments.output}")


if __name__ == "__main__":
    main()
