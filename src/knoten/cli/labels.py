"""A read's label, in a line."""

from knoten.cli.prose import some
from knoten.model.labels import AXES, Folded, ReadLabel


def label_line(label: ReadLabel) -> str | None:
    folds = ((axis, getattr(label, axis)) for axis in AXES)
    told = [f"{axis} {_value(each)}" for axis, each in folds if each and each.value]
    said = label.error or "; ".join(told)
    return f"label of {some(label.members, 8)}: {said}" if said else None


def _value(folded: Folded) -> str:
    value = folded.value
    text = (
        "{chain}:{rank}".format(**value)
        if isinstance(value, dict)
        else ", ".join(value)
        if isinstance(value, list)
        else value
    )
    return f"{text}{' where declared, and some declare none' * (folded.coverage == 'partial')}"
