"""Tables with a row for each action, including those that the held-out split lacks."""

from dataclasses import dataclass, replace
from itertools import combinations

from ardy_train.data.clip import Clip
from ardy_train.evaluation import switching
from ardy_train.evaluation.excerpts import Excerpt, comparable_pairs, sample
from ardy_train.evaluation.measures import FAULTS, Fault, variety
from ardy_train.evaluation.report import FEWEST_VALUES, Cell, Figure, Missing, Row, Table, too_few
from ardy_train.evaluation.study import Request, Study, new_seed

_MOST_ACTIONS = 60
_MOST_EXCERPTS = 60


@dataclass(frozen=True)
class ActionSamples:
    """`generated` and `real` are keyed by column. Generated clips have the lengths of the real ones."""

    name: str
    prompt: str
    generated: dict[str, list[Clip]]
    real: dict[str, list[Excerpt]]

    def clips(self, column: str) -> list[Clip]:
        return (
            self.generated[column] if column in self.generated else [each.clip for each in self.real[column]]
        )


def _sample_action(study: Study, name: str) -> ActionSamples:
    random = study.random(f"action {name}")
    real = {
        column: sample(spans.get(name, []), _MOST_EXCERPTS, random)
        for column, spans in (("held_out", study.held_out), ("training", study.training))
    }
    likes = real["held_out"] + real["training"]
    prompt, unseen = study.wordings[name][0], study.unseen.get(name, [])
    requests = [
        Request(likes[index], prompt, new_seed(random))
        for index in random.integers(len(likes), size=study.settings.samples)
    ]
    reworded = [
        replace(each, prompt=unseen[index % len(unseen)]) for index, each in enumerate(requests) if unseen
    ]
    generated = {
        "model": study.perform(requests),
        "no_cleanup": study.perform(requests, cleanup=False),
        "unseen_wordings": study.perform(reworded),
    }
    return ActionSamples(name, prompt, generated, real)


def sample_actions(study: Study) -> list[ActionSamples]:
    """All the actions, or if there are very many, those with the most real motion."""
    frames = {
        name: sum(map(len, study.training.get(name, []) + study.held_out.get(name, [])))
        for name in study.actions
    }
    longest = set(sorted(frames, key=lambda name: -frames[name])[:_MOST_ACTIONS])
    return [_sample_action(study, name) for name in study.actions if name in longest]


def _fault_cells(action: ActionSamples, fault: Fault) -> dict[str, Cell]:
    return {column: fault.of(action.clips(column)) for column in ("model", "no_cleanup", *action.real)}


def _variety_cells(action: ActionSamples) -> dict[str, Cell]:
    seeds = action.clips("model")
    pairs = {"model": list(combinations(range(len(seeds)), 2))}
    pairs |= {column: comparable_pairs(excerpts) for column, excerpts in action.real.items()}
    return {column: variety(action.clips(column), each) for column, each in pairs.items()}


def _precision_cell(study: Study, action: str, clips: list[Clip]) -> Cell:
    if study.candidates < 2:
        return Missing("too few actions")
    if len(clips) < FEWEST_VALUES:
        return too_few(len(clips))
    return Figure(study.precision(clips, [action] * len(clips), top=1), len(clips))


def _precision_cells(study: Study, action: ActionSamples) -> dict[str, Cell]:
    columns = ("model", "unseen_wordings", "held_out")
    return {column: _precision_cell(study, action.name, action.clips(column)) for column in columns}


def _switch_cells(study: Study, action: ActionSamples) -> dict[str, Cell]:
    random = study.random(f"changes to {action.name}")
    others = [name for name in study.training if name != action.name]
    if not others:
        return dict.fromkeys(("model", "held_out"), Missing("too few actions"))
    olds = [others[index] for index in random.integers(len(others), size=study.settings.samples)]
    generated = [
        switching.generated_time(study, switching.Change(old, action.name, new_seed(random))) for old in olds
    ]
    cuts = [
        switching.cut_time(study, study.training[old][0], new)
        for old, new in zip(olds, action.real["held_out"], strict=False)
    ]
    return {"model": switching.prompt_share(generated), "held_out": switching.prompt_share(cuts)}


def action_tables(study: Study, actions: list[ActionSamples]) -> list[Table]:
    def table(key: str, title: str, note: str, decimals: int, cells: list[dict[str, Cell]]) -> Table:
        rows = [
            Row(action.name, action.prompt, decimals, each)
            for action, each in zip(actions, cells, strict=True)
        ]
        if len(actions) < len(study.actions):
            note += (
                f" These are the {len(actions)} of {len(study.actions)} actions with the most real motion."
            )
        return Table(f"{key}_by_action", f"{title}, by action", note, rows)

    tables = [
        table(
            key,
            fault.label,
            "Counts are excerpts.",
            fault.decimals,
            [_fault_cells(each, fault) for each in actions],
        )
        for key, fault in FAULTS.items()
    ]
    return [
        *tables,
        table(
            "variety",
            "Between seeds or takes, cm",
            "Counts are pairs. Real takes may be of different people.",
            1,
            [_variety_cells(action) for action in actions],
        ),
        table(
            "r_precision",
            "R-precision, top 1",
            "Trust a low figure only where the evaluator does better on real motion.",
            2,
            [_precision_cells(study, action) for action in actions],
        ),
        table(
            "switch_share",
            f"Share of switches within {switching.PROMPTLY} s",
            "To this action from any other. The real switch is an instant cut.",
            2,
            [_switch_cells(study, action) for action in actions],
        ),
    ]
