"""A lazy dataclass is held to the behaviour of the standard one."""

import copy
import dataclasses
import inspect
import pprint

import pytest

from knoten.declaration import lazy_dataclass


def family(decorate):
    @decorate(kw_only=True)
    class Base:
        notes: list[str] = dataclasses.field(default_factory=list)

    @decorate
    class Child(Base):
        name: str
        size: int = 1

    @dataclasses.dataclass
    class Grandchild(Child):
        extra: bool = False

    return Base, Child, Grandchild


def looped(value):
    value.notes.append(value)
    return value


def complaint(kind):
    with pytest.raises(TypeError) as raised:
        kind()
    return str(raised.value)


USES = {
    "repr": lambda base, child, grandchild: repr([child("a"), base(), grandchild("b", 2, True)]),
    "repr of a loop": lambda base, child, _: repr(looped(child("a"))),
    "pprint": lambda base, child, _: pprint.pformat(child("a", notes=["long " * 9] * 3)),
    "equal": lambda base, child, grandchild: [
        child("a") == other for other in (child("a"), child("a", 2), grandchild("a"), base(), "a")
    ],
    "hashable": lambda base, child, _: child.__hash__,
    "signature": lambda base, child, _: str(inspect.signature(child)),
    "match": lambda base, child, _: child.__match_args__,
    "copies": lambda base, child, _: dataclasses.asdict(
        dataclasses.replace(copy.deepcopy(child("a", notes=["n"])), size=3)
    ),
    "own defaults": lambda base, child, _: child("a").notes is child("a").notes,
    "missing argument": lambda base, child, _: complaint(child),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_it_acts_as_a_dataclass_from_its_first_use(use):
    lazy, expected = family(lazy_dataclass), use(*family(dataclasses.dataclass))
    assert [use(*lazy), use(*lazy)] == [expected, expected]
