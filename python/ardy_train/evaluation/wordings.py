"""The sentences that evaluation uses for each action."""

from collections import Counter
from collections.abc import Mapping

from ardy_train.data.captions import held_out_captions, training_captions
from ardy_train.data.corpus import Action

Wordings = dict[str, list[str]]


def own_wordings(actions: Mapping[str, Action]) -> Wordings:
    """Plainest first. A caption that also fits another action, as "kick" fits both legs, is a last resort."""
    uses = Counter(caption for action in actions.values() for caption in set(action.captions))
    return {
        name: [caption for caption in action.captions if uses[caption] == 1] or action.captions
        for name, action in actions.items()
    }


def unseen_wordings(actions: Mapping[str, Action]) -> Wordings:
    """Those kept back from training, for the actions that have the default model's captions."""
    trained, kept_back = training_captions(), held_out_captions()
    seen = {caption for action in actions.values() for caption in action.captions}
    return {
        name: unseen
        for name, action in actions.items()
        if set(action.captions) & set(trained.get(name, []))
        if (unseen := [caption for caption in kept_back.get(name, []) if caption not in seen])
    }
