"""Measures how large snapshots are, and how long it takes to take one and to resume one."""

import argparse
import time

import numpy as np

import ardy_rt


def play(stream: ardy_rt.Stream, seconds: float, steered: bool) -> list[bytes]:
    snapshots = []
    for _ in range(round(30 * seconds)):
        if steered:
            stream.steer((1.5 * np.sin(stream.time), 1.5 * np.cos(stream.time)))
        stream.advance(1 / 30)
        snapshots.append(stream.snapshot())
    return snapshots


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", help="by default the bundled one")
    model = ardy_rt.load(parser.parse_args().model, backend="cpu")
    prompt = "walk" if model.actions else None
    for steered in (False, True):
        with model.stream(prompt, seed=0, realtime=False) as stream:
            snapshots = play(stream, 20, steered)
        sizes = np.array([len(each) for each in snapshots]) / 1000
        young, grown = sizes[29], sizes[450:]
        print(f"{steered=}: {young:.1f} kB at 1 s; {grown.min():.1f} to {grown.max():.1f} kB from 15 to 20 s")

    taking, resuming = [], []
    with model.crowd(0, capacity=100) as crowd:
        for snapshot in snapshots[-100:]:
            start = time.perf_counter()
            crowd.add(resume=snapshot)
            resuming.append(time.perf_counter() - start)
        for tick in range(300):
            crowd.advance(1 / 60)
            start = time.perf_counter()
            crowd[tick % 100].snapshot()
            taking.append(time.perf_counter() - start)
            time.sleep(1 / 60)
    for name, seconds in (("snapshot", taking), ("resume", resuming)):
        median, worst = 1000 * np.percentile(seconds, [50, 99])
        print(
            f"{name}, in a real-time crowd of 100: {median:.2f} ms, and {worst:.2f} ms at the 99th percentile"
        )


if __name__ == "__main__":
    main()
