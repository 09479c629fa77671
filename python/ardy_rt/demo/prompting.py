"""Reads visitors' prompts. New words need the text encoder, whose download must not stop the picture."""

from concurrent.futures import Future
from functools import partial

from ardy_rt.live.background import Background
from ardy_rt.model import Model
from ardy_rt.models.folder import DEFAULT_MODEL, ModelFolder
from ardy_rt.text.plan import Plan


def action_prompts(model: Model) -> dict[str, str]:
    """A prompt for each action, by its name. A model without actions gets those of the default model's that it has
    stored, or else all of them."""
    if model.actions:
        return {name: action.prompt for name, action in model.actions.items()}
    topics = [topic for topic in ModelFolder(DEFAULT_MODEL).topics if "while" not in topic]
    stored = [topic for topic in topics if model.prompts.stored(topic) is not None]
    return {topic: topic for topic in stored or topics}


class PromptReader:
    """Only the latest prompt counts. `waiting` is its text, until `answer` has given it or raised."""

    def __init__(self, model: Model) -> None:
        self.waiting: str | None = None
        self._prompts = model.prompts
        self._background = Background()
        self._plan: Future[Plan] = Future()

    def ask(self, text: str) -> None:
        """Raises at once if `text` can be refused without the encoder."""
        self._background.cancel()
        self.waiting = None
        stored = self._prompts.stored_plan(text)
        self.waiting, self._plan = text, Future()
        if stored is None:
            self._background.submit(partial(self._read, text, self._plan))
        else:
            self._plan.set_result(stored)

    def _read(self, text: str, plan: Future[Plan]) -> None:
        try:
            plan.set_result(self._prompts.plan(text))
        except Exception as error:
            plan.set_exception(error)

    def answer(self) -> tuple[str, list[str]] | None:
        """The text and the names of its actions, once, when it is ready to play."""
        if self.waiting is None or not self._plan.done():
            return None
        text, self.waiting = self.waiting, None
        return text, self._plan.result().names
