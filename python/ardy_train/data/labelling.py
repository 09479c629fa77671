"""Finds the default model's actions in the public capture."""

from ardy_train.data.actions import RULES, UNCAPTIONED
from ardy_train.data.captions import training_captions
from ardy_train.data.clip import Clip
from ardy_train.data.corpus import Action, Corpus, Span, stretches
from ardy_train.data.measures import Measures

_SET_ODDS = {"reactidle": 0.05, "mesh2motion": 0.5}


def label_capture(clips: list[Clip]) -> Corpus:
    """`clips` and their mirror images, with every action of which they hold an example."""
    clips = clips + [clip.mirrored() for clip in clips]
    measures = [Measures(clip) for clip in clips]
    captions = training_captions()
    actions = {}
    for name, rule in (RULES | UNCAPTIONED).items():
        spans = [
            Span(index, start, stop, _SET_ODDS.get(clips[index].name.split("/")[0], 1.0))
            for index, measure in enumerate(measures)
            for start, stop in stretches(rule.when(measure), rule.shortest)
        ]
        if spans:
            actions[name] = Action(spans, captions.get(name, []), rule.weight, rule.single)
    return Corpus(clips, actions)
