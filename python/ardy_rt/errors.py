"""The errors and warnings that a user can cause."""

import sys
import traceback
import warnings
from collections.abc import Sequence


class ArdyError(Exception):
    """Bad input, a bad file or a missing resource. The message is one line that names the cause."""


class UnknownPromptError(ArdyError):
    """The model cannot do what the prompt asks. `nearest` has the names of the actions that come closest."""

    def __init__(self, message: str, nearest: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.nearest = list(nearest)


class UnfamiliarPromptWarning(UserWarning):
    """The prompt is far from everything that a model without actions was trained on."""


class MissedConstraintWarning(UserWarning):
    """A motion is more than 5 cm or 20 degrees off a constraint. Its `constraint_errors` lists every miss."""


def warn(message: str, category: type[Warning]) -> None:
    """Warns at the nearest line outside this package."""
    packages = (
        frame.f_globals.get("__package__") or "" for frame, _ in traceback.walk_stack(sys._getframe())
    )
    level = next((level for level, package in enumerate(packages, 1) if not package.startswith("ardy_rt")), 1)
    warnings.warn(message, category, stacklevel=level)
