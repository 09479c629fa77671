"""The contests: who takes part in each, and what it aims for."""

import itertools
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

import ardy_rt
from ardy_rt.backends import gpu_backends
from ardy_rt.bench.units import counted
from ardy_rt.models.folder import CONFIG
from ardy_rt.models.released.random_checkpoint import published_config, write_random_checkpoint
from ardy_rt.models.sources import SHORT_NAMES
from contest.causal_work import causal_work
from contest.ceilings import Ceilings, measure_ceilings
from contest.onnx_peer import onnx_peer, onnx_peer_in_shares
from contest.released_work import released_work
from contest.torch_peers import TORCH_PEERS, torch_peer
from contest.turns import busy_neighbour, take_turns
from contest.work import Contender, Work

PEERS = (*TORCH_PEERS, "onnxruntime")
CROWD = 150
_SHARE = 25  # divides the crowd

# In metres. The joints' limit allows for a latent that rounding tips to the next code; the root has no codes.
_ROOT_LIMIT, _JOINT_LIMIT = 1e-3, 1e-2
_ERROR_DRAWS = 8


class Timing(NamedTuple):
    name: str
    precision: str
    seconds: list[float]
    error: float  # the joints' mean distance from ardy-rt's in fp32 on the CPU, in metres

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


class Verdict(NamedTuple):
    measured: str
    target: str = ""
    met: bool | None = None


class Outcome(NamedTuple):
    title: str
    timings: list[Timing]
    verdicts: list[Verdict]


class _Entry(NamedTuple):
    title: str
    source: Path
    work: Work


@dataclass
class Contest:
    model: Path
    checkpoint: Path | None  # None: the full size, with random weights
    cache: Path
    backend: str
    threads: int
    peers: Sequence[str]
    rounds: int

    @cached_property
    def ceilings(self) -> Ceilings:
        return measure_ceilings(self.threads)

    @property
    def _device(self) -> str:
        return "cuda" if self.backend in gpu_backends() else "cpu"

    @property
    def _with_onnx(self) -> bool:
        return "onnxruntime" in self.peers and self._device == "cpu"

    def _causal(self, characters: int) -> _Entry:
        title = f"Default model, {counted(characters, 'character')}"
        return _Entry(title, self.model, causal_work(self.model, characters))

    def _released(self, constrained: bool, padded: bool = False) -> _Entry:
        path = self.checkpoint or self.cache / "random-core"
        if not self.checkpoint and not (path / CONFIG).exists():
            write_random_checkpoint(path, published_config(SHORT_NAMES["core"]))
        title = "Full size, " + ("text and a waypoint" if constrained else "text")
        return _Entry(title, path, released_work(path, constrained, padded))

    def _ours(self, entry: _Entry, precision: str = "fp32", threads: int | None = None) -> Contender:
        model = ardy_rt.load(
            entry.source, backend=self.backend, precision=precision, threads=threads or self.threads
        )
        run = entry.work.on_model(model.native)
        return Contender(_on_threads("ardy-rt", threads), run, run, model.precision)

    def _onnx(self, work: Work, precision: str = "fp32", threads: int | None = None) -> list[Contender]:
        if not self._with_onnx:
            return []
        peer = onnx_peer(work, self.cache, threads or self.threads, precision)
        return [replace(peer, name=_on_threads(peer.name, threads))]

    def _fp32_peers(self, work: Work) -> list[Contender]:
        torch.compiler.reset()  # frees what the last row compiled
        kinds = [kind for kind in TORCH_PEERS if kind in self.peers]
        peers = [*(torch_peer(work, self._device, kind) for kind in kinds), *self._onnx(work)]
        # Small products are not worth dividing among threads, and a peer's users would find that out.
        if self._with_onnx and len(work.noise) == CROWD:
            peers.append(onnx_peer_in_shares(work, self.threads, _SHARE))
        elif work.joined and self.threads > 1:
            peers += self._onnx(work, threads=1)
        return peers

    def _time(self, entry: _Entry, contenders: Sequence[Contender]) -> list[Timing]:
        """First shows that all do the same work, which also warms them up."""
        work, random = entry.work, np.random.default_rng(1)
        exact = work.on_model(ardy_rt.load(entry.source, backend="cpu", precision="fp32").native)
        distances = []
        for _ in range(_ERROR_DRAWS if any(each.precision != "fp32" for each in contenders) else 1):
            random.standard_normal(dtype=np.float32, out=work.noise)
            expected = exact()
            distances.append([np.linalg.norm(each.positions() - expected, axis=-1) for each in contenders])
        by_contender = np.stack(distances, axis=1)
        for each, distance in zip(contenders, by_contender, strict=True):
            root, joints = distance[..., 0].max(), distance.mean()
            if each.precision == "fp32" and not (root < _ROOT_LIMIT and joints < _JOINT_LIMIT):
                raise ardy_rt.ArdyError(
                    f"{each.name} does other work in {work.name}: its root is up to {root:.2g} m away, "
                    f"and its joints {joints:.2g} m on average"
                )
        return [
            Timing(each.name, each.precision, seconds, float(distance.mean()))
            for each, seconds, distance in zip(
                contenders, take_turns(contenders, self.rounds), by_contender, strict=True
            )
        ]

    def _race(self, entry: _Entry, lead: float, share: float | None) -> Outcome:
        """Ours against the fp32 peers. The targets are for the `cpu` backend."""
        ours, *peers = timings = self._time(entry, [self._ours(entry), *self._fp32_peers(entry.work)])
        if self.backend != "cpu":
            return Outcome(
                entry.title, timings, [Verdict(each.measured) for each in _lead(ours, peers, lead)]
            )
        reached = entry.work.flops / ours.median / self.ceilings.flops
        of_sgemm = f"{100 * reached:.1f} % of sgemm"
        rate = Verdict(of_sgemm, f"{100 * share:.0f} %", reached >= share) if share else Verdict(of_sgemm)
        return Outcome(entry.title, timings, [*_lead(ours, peers, lead), rate])

    def prepare(self) -> Iterator[str]:
        """Fills the cache and times nothing, so the machine may be busy. Yields each work's title once it is ready."""
        for entry in itertools.chain(map(self._released, (False, True)), map(self._causal, (1, CROWD))):
            if not entry.work.joined:
                self._onnx(entry.work, "int8")
            self._fp32_peers(entry.work)
            yield entry.title

    def one(self) -> Iterator[Outcome]:
        yield self._race(self._causal(1), 3.0, None)

    def crowd(self) -> Iterator[Outcome]:
        yield self._race(self._causal(CROWD), 1.5, 0.7)

    def fastest(self) -> Iterator[Outcome]:
        """Our int8 against peers at their default precision, as someone who takes the quickest setting sees it."""
        for entry in map(self._causal, (1, CROWD)):
            ours, *peers = timings = self._time(
                entry, [self._ours(entry, "int8"), *self._fp32_peers(entry.work)]
            )
            yield Outcome(f"{entry.title}, int8 against fp32", timings, _lead(ours, peers, 4.0))

    def full_size(self, constrained: bool) -> Iterator[Outcome]:
        yield self._race(self._released(constrained), 1.0, 0.85)

    def int8(self) -> Iterator[Outcome]:
        for constrained in (False, True):
            entry = self._released(constrained)
            own = [self._ours(entry, precision) for precision in ("int8", "fp16")]
            timings = self._time(entry, [*own, *self._onnx(entry.work, "int8")])
            ours, _, *peers = timings
            errors = [
                Verdict(
                    f"error {1e3 * ours.error:.1f} mm, against its {1e3 * peer.error:.1f} mm",
                    "no larger",
                    ours.error <= peer.error,
                )
                for peer in peers
            ]
            yield Outcome(f"{entry.title}, int8", timings, [*_lead(ours, peers, 2.0), *errors])

    def reference(self) -> Iterator[Outcome]:
        for constrained in (False, True):
            entry = self._released(constrained, padded=True)
            peer = replace(torch_peer(entry.work, self._device, "eager"), name="eager PyTorch, padded")
            ours, padded = timings = self._time(entry, [self._ours(entry), peer])
            verdict = Verdict(f"{padded.median / ours.median:.2f}x the reference's form")
            yield Outcome(f"{entry.title}, reference's form", timings, [verdict])

    def two_threads(self) -> Iterator[Outcome]:
        entry = self._released(False)
        two, one = timings = self._time(entry, [self._ours(entry, threads=count) for count in (2, 1)])
        gain = one.median / two.median
        yield Outcome(
            f"{entry.title}, 2 threads", timings, [Verdict(f"{gain:.2f}x one thread", "1.8x", gain >= 1.8)]
        )

    def busy(self) -> Iterator[Outcome]:
        for make in (partial(self._causal, 1), partial(self._causal, CROWD), partial(self._released, False)):
            entry = make()
            disturbed = [
                replace(each, name=f"{each.name}, one core busy", surroundings=busy_neighbour)
                for each in (self._ours(entry), *self._onnx(entry.work))
            ]
            *timings, alone = self._time(entry, [*disturbed, self._ours(entry, threads=1)])
            # Means, since a neighbour's harm is in rare long stalls.
            ratio = statistics.fmean(timings[0].seconds) / statistics.fmean(alone.seconds)
            verdict = Verdict(f"{ratio:.2f}x the mean time of one thread", "at most 1.2x", ratio <= 1.2)
            yield Outcome(f"{entry.title}, one core busy", [*timings, alone], [verdict])


def _on_threads(name: str, threads: int | None) -> str:
    return name if threads is None else f"{name}, {counted(threads, 'thread')}"


def _lead(ours: Timing, peers: Sequence[Timing], target: float) -> list[Verdict]:
    if not peers:
        return []
    fastest = min(peers, key=lambda peer: peer.median)
    lead = fastest.median / ours.median
    return [Verdict(f"{lead:.2f}x {fastest.name}", f"{target:g}x", lead >= target)]


ROWS: dict[str, Callable[[Contest], Iterator[Outcome]]] = {
    "one": Contest.one,
    "crowd": Contest.crowd,
    "fastest": Contest.fastest,
    "text": partial(Contest.full_size, constrained=False),
    "constraints": partial(Contest.full_size, constrained=True),
    "int8": Contest.int8,
    "reference": Contest.reference,
    "threads": Contest.two_threads,
    "busy": Contest.busy,
}
