"""The main table. Every sample in it has the same actions, clip lengths and size."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from statistics import fmean

import numpy as np

from ardy_rt.geometry.skeleton import Floats
from ardy_train.data.clip import Clip
from ardy_train.evaluation import switching
from ardy_train.evaluation.evaluator import EMBEDDING_SIZE
from ardy_train.evaluation.excerpts import Excerpt, Spans, Wordings, comparable_pairs, matching_sample, sample
from ardy_train.evaluation.measures import CENTIMETRES, FAULTS, Fault, variety
from ardy_train.evaluation.poses import NearestClip
from ardy_train.evaluation.report import Cell, Figure, Missing, Row, Table, over_samples, too_few
from ardy_train.evaluation.scores import diversity, frechet_distance, r_precision
from ardy_train.evaluation.study import Request, Study, new_seed

_MOST_PER_ACTION, _MOST_EXCERPTS = 12, 200
_FEWEST_EXCERPTS = 8
_FEWEST_FOR_FID = 2 * EMBEDDING_SIZE
_CHANGES_PER_SAMPLE = 10
_MOST_STAND_INS = 0.1  # as a share of excerpts
_LEAST_TRUSTED_PRECISION = 0.5
_TRAINED_ON = Missing("trained on")
_REFERENCE = Missing("the reference")


@dataclass(frozen=True)
class _Sample:
    """`pairs` are the indices of clips that show one action, in different takes or from different seeds."""

    clips: list[Clip]
    embeddings: Floats
    pairs: list[tuple[int, int]]


def _real_sample(study: Study, spans: Spans) -> list[Excerpt]:
    """Cut short where training has no span as long to set beside it."""
    excerpts = sample(chain(*spans.values()), _MOST_PER_ACTION, study.random("excerpts"))[:_MOST_EXCERPTS]
    return [
        replace(excerpt, stop=min(excerpt.stop, excerpt.start + longest))
        for excerpt in excerpts
        for longest in [max(map(len, study.training_like(excerpt.action)))]
    ]


def _score(value: Callable[[], float], count: int, fewest: int = _FEWEST_EXCERPTS) -> Cell:
    return Figure(value(), count) if count >= fewest else too_few(count)


class _Comparison:
    """`pattern` is the real sample that all the others are made to match."""

    def __init__(self, study: Study) -> None:
        self.study = study
        held_out = _real_sample(study, study.held_out)
        self.has_held_out = len(held_out) >= _FEWEST_EXCERPTS
        self.pattern = held_out if self.has_held_out else _real_sample(study, study.training)
        self.answers = np.array([study.rows[excerpt.action] for excerpt in self.pattern])
        self.pairs = comparable_pairs(self.pattern)

        random = study.random("training samples")
        lengths = [len(excerpt) for excerpt in self.pattern]
        choices = [study.training_like(excerpt.action) for excerpt in self.pattern]
        from_training = [matching_sample(lengths, choices, random) for _ in range(study.settings.samples)]
        self.training = [self._real(excerpts) for excerpts in from_training]
        self.columns: dict[str, list[_Sample] | Missing] = {
            "model": self._generated(study.wordings, cleanup=True),
            "no_cleanup": self._generated(study.wordings, cleanup=False),
            "held_out": [self._real(held_out)] if self.has_held_out else too_few(len(held_out)),
            "training": self.training,
        }
        # A similar caption gives FID a yardstick, but another action's slide or jerk would mislead.
        if fmean(excerpt.action not in study.training for excerpt in self.pattern) > _MOST_STAND_INS:
            self.columns["training"] = Missing("other actions")

    def _real(self, excerpts: list[Excerpt]) -> _Sample:
        clips = [excerpt.clip for excerpt in excerpts]
        pairs = [
            (first, second) for first, second in self.pairs if excerpts[first].take != excerpts[second].take
        ]
        return _Sample(clips, self.study.evaluator.embed(clips), pairs)

    def _generated(self, wordings: Wordings, cleanup: bool) -> list[_Sample]:
        """Each sample has one wording for each action, so that its pairs differ only in their seed."""
        random, samples = self.study.random("generated samples"), []
        for _ in range(self.study.settings.samples):
            prompts = {name: texts[int(random.random() * len(texts))] for name, texts in wordings.items()}
            requests = [
                Request(excerpt, prompts[excerpt.action], new_seed(random)) for excerpt in self.pattern
            ]
            clips = self.study.perform(requests, cleanup)
            samples.append(_Sample(clips, self.study.evaluator.embed(clips), self.pairs))
        return samples

    def cells(
        self, measure: Callable[[_Sample], Cell], **replaced: list[_Sample] | Missing
    ) -> dict[str, Cell]:
        return {
            column: samples if isinstance(samples, Missing) else over_samples(list(map(measure, samples)))
            for column, samples in (self.columns | replaced).items()
        }

    def fid(self, reference: str) -> dict[str, Cell]:
        columns = self.columns | {"training": self.training}
        references = columns[reference]
        if isinstance(references, Missing):
            return dict.fromkeys(self.columns, references)

        def measure(ours: _Sample) -> Cell:
            distances = (frechet_distance(ours.embeddings, theirs.embeddings) for theirs in references)
            return _score(lambda: fmean(distances), len(ours.clips), _FEWEST_FOR_FID)

        return self.cells(measure, **(columns | {reference: _REFERENCE}))

    def precision(
        self, top: int, kept: list[int] | slice = slice(None), **replaced: list[_Sample] | Missing
    ) -> dict[str, Cell]:
        """Over the `kept` excerpts of each sample."""
        answers, captions = self.answers[kept], self.study.captions

        def measure(each: _Sample) -> Cell:
            if self.study.candidates < 2 * top:
                return Missing("too few actions")
            return _score(lambda: r_precision(each.embeddings[kept], captions, answers, top), len(answers))

        return self.cells(measure, training=_TRAINED_ON, **replaced)

    def unseen_precision(self) -> dict[str, Cell]:
        """Scored against the plain captions, so that it tests the model's reading and not the evaluator's."""
        kept = [index for index, excerpt in enumerate(self.pattern) if excerpt.action in self.study.unseen]
        if not kept:
            return dict.fromkeys(self.columns, Missing("none kept back"))
        wordings = self.study.wordings | self.study.unseen
        return self.precision(
            1,
            kept,
            model=self._generated(wordings, cleanup=True),
            no_cleanup=self._generated(wordings, cleanup=False),
        )

    def diversity(self) -> dict[str, Cell]:
        return self.cells(lambda each: _score(lambda: diversity(each.embeddings), len(each.clips)))

    def fault(self, fault: Fault) -> dict[str, Cell]:
        return self.cells(lambda each: fault.of(each.clips))

    def nearest_rows(self) -> list[Row]:
        search = NearestClip(self.study.training_clips)
        means: dict[str, Cell] = {}
        least: dict[str, Cell] = {}
        for column, samples in (self.columns | {"training": _REFERENCE}).items():
            if isinstance(samples, Missing):
                means[column] = least[column] = samples
                continue
            found = search.distances([clip for each in samples for clip in each.clips])
            by_sample = CENTIMETRES * found.reshape(len(samples), -1)
            means[column] = over_samples([Figure(float(row.mean()), len(row)) for row in by_sample])
            least[column] = over_samples([Figure(float(row.min()), len(row)) for row in by_sample])
        return [
            Row("nearest_training_clip", "To the nearest training clip, cm", 1, means),
            Row("nearest_training_clip_least", "The least of those, cm", 1, least),
        ]

    def _switch_times(self) -> Mapping[str, list[float] | Missing]:
        study, random = self.study, self.study.random("changes")
        by_action: dict[str, list[int]] = {}
        for index, excerpt in enumerate(self.pattern):
            by_action.setdefault(excerpt.action, []).append(index)
        if len(by_action) < 2:
            return dict.fromkeys(self.columns, Missing("too few actions"))
        groups = list(by_action.values())
        pairs = [
            [
                self.pattern[random.choice(groups[group])]
                for group in random.choice(len(groups), 2, replace=False)
            ]
            for _ in range(_CHANGES_PER_SAMPLE * study.settings.samples)
        ]
        changes = [switching.Change(old.action, new.action, new_seed(random)) for old, new in pairs]
        held_out = self.columns["held_out"]
        return {
            "model": [switching.generated_time(study, change) for change in changes],
            "no_cleanup": [switching.generated_time(study, change, cleanup=False) for change in changes],
            "held_out": held_out
            if isinstance(held_out, Missing)
            else [switching.cut_time(study, old, new) for old, new in pairs],
            "training": _TRAINED_ON,
        }

    def switch_rows(self) -> list[Row]:
        times = self._switch_times()
        return [
            Row(
                key,
                label,
                2,
                {
                    column: each if isinstance(each, Missing) else summary(each)
                    for column, each in times.items()
                },
            )
            for key, label, summary in (
                ("switch_time", "Prompt-switch time, median, s", switching.median_time),
                ("switch_share", f"Share of switches within {switching.PROMPTLY} s", switching.prompt_share),
            )
        ]

    def note(self) -> str:
        study, pattern = self.study, self.pattern
        actions = {excerpt.action for excerpt in pattern}
        sentences = [
            f"Every sample has the actions and lengths of {len(pattern)}",
            "held-out excerpts," if self.has_held_out else "training excerpts (too little is held out),",
            f"which come from {len({excerpt.take for excerpt in pattern})} takes and show",
            f"{len(actions)} of {len(study.actions)} actions.",
            f"± is the standard deviation over {study.settings.samples} such samples.",
            f"R-precision ranks {study.candidates} captions, so chance at top 1 is {1 / study.candidates:.2f}.",
            "The real switch is an instant cut, so it shows the best that the evaluator can read.",
        ]
        if new := len(actions - study.training.keys()):
            sentences.append(
                f"Training lacks {new} of these actions; its nearest captions stand in for them."
            )
        real = self.precision(1)["held_out"]
        if isinstance(real, Figure) and real.value < _LEAST_TRUSTED_PRECISION:
            sentences.append("The evaluator mistakes most held-out motion, so its figures are weak evidence.")
        return " ".join(sentences)


def overall_table(study: Study) -> Table:
    comparison = _Comparison(study)
    rows = [
        Row("fid_to_held_out", "FID to held-out motion", 3, comparison.fid("held_out")),
        Row("fid_to_training", "FID to training motion", 3, comparison.fid("training")),
        Row("r_precision_top_1", "R-precision, top 1", 2, comparison.precision(1)),
        Row("r_precision_top_3", "R-precision, top 3", 2, comparison.precision(3)),
        Row("r_precision_unseen", "Top 1 in unseen wordings", 2, comparison.unseen_precision()),
        Row("diversity", "Diversity", 2, comparison.diversity()),
        Row(
            "variety",
            "Between seeds or takes, cm",
            1,
            comparison.cells(lambda each: variety(each.clips, each.pairs)),
        ),
    ]
    for key, fault in FAULTS.items():
        rows.append(Row(key, fault.label, fault.decimals, comparison.fault(fault)))
    rows += comparison.nearest_rows() + comparison.switch_rows()
    return Table("overall", "Overall", comparison.note(), rows)
