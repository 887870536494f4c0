"""What `affected` answers for every node at once, in a form that grows only with the links."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from knoten.analysis.grounds import Fall, Grounds

Steps = Mapping[str, list[str]]


class Start(NamedTuple):
    """How the walk from one node departs from the common steps."""

    first: list[str]
    """Its first steps, in place of the common ones."""
    barred: list[str]
    """The nodes that it never enters."""


class Fallout(NamedTuple):
    """Steps between nodes. A node's retraction reaches whatever these lead to from it."""

    onward: Steps
    starts: dict[str, Start]


def fallout(grounds: Grounds) -> Fallout:
    """Where the retraction of each node would reach, as `Grounds.spread` finds it for one."""
    kind = grounds.words.status.retracted
    onward: dict[str, list[str]] = defaultdict(list)
    for link in grounds.carrying(kind):
        onward[link.to].append(link.source)
    carried = {key: list(steps) for key, steps in onward.items()}
    joint = _JointGoals(grounds, onward)
    joint.add_steps()
    excused = {fall.id for falls in grounds.despite.values() for fall in falls if fall.kind == kind}
    spared = _goals_that_outlast(grounds)
    starts = {}
    for key in sorted(excused | spared.keys()):
        if key in excused or joint.is_reached_from(key):
            reached = grounds.spread(then=Fall(key, kind))
            starts[key] = _start_that_reaches(key, reached, onward)
        else:
            goals = [goal for goal in onward[key] if goal not in spared[key]]
            starts[key] = Start(list(dict.fromkeys([*carried.get(key, ()), *goals])), [])
    return Fallout({key: list(dict.fromkeys(steps)) for key, steps in onward.items()}, starts)


def _goals_that_outlast(grounds: Grounds) -> dict[str, set[str]]:
    """For each proof, the goals that its own retraction leaves to stand on their own status."""
    spared: dict[str, set[str]] = defaultdict(set)
    for goal, links in grounds.borrowed().items():
        for link in links:
            if not grounds.is_borrowed(goal, without=link.source):
                spared[link.source].add(goal)
    return spared


def _start_that_reaches(start: str, reached: Collection[str], onward: Steps) -> Start:
    """The start with which the common steps lead to exactly these nodes."""
    beyond = (step for key in reached for step in onward.get(key, ()) if step not in reached)
    barred = set(beyond) - {start}
    first, seen = [], {start, *barred}
    direct = [step for step in onward.get(start, ()) if step in reached]
    for key in [*direct, *reached]:
        if key not in seen:
            first.append(key)
            _deepest_first([key], onward, seen)
    return Start(list(dict.fromkeys([*direct, *first])), sorted(barred))


class _JointGoals:
    """Adds the steps to goals. One with several sound proofs gets them where their grounds meet.

    Each goal with several proofs has a bit, as has each of those proofs. A node's mask holds the
    bits of all that its retraction reaches.
    """

    def __init__(self, grounds: Grounds, onward: dict[str, list[str]]) -> None:
        self._onward = onward
        self._proofs = {
            goal: [link.source for link in links] for goal, links in grounds.borrowed().items()
        }
        unsound = grounds.spread().keys() | grounds.fallen.keys()
        self._sound = {
            goal: [proof for proof in proofs if proof not in unsound]
            for goal, proofs in self._proofs.items()
        }
        marked = [[goal, *proofs] for goal, proofs in self._proofs.items() if len(proofs) > 1]
        self._marked = list(dict.fromkeys(key for keys in marked for key in keys))
        self._bit = {key: 1 << place for place, key in enumerate(self._marked)}
        self._masks: dict[str, int] = defaultdict(int)
        self._joint_goals: dict[str, list[str]] = defaultdict(list)
        """For each proof, the goals that have another sound one."""

    def add_steps(self) -> None:
        for goal, sound in self._sound.items():
            steps = self._joint_goals if len(sound) > 1 else self._onward
            for proof in sound or self._proofs[goal]:
                steps[proof].append(goal)
        if not self._marked:
            return
        keys = dict.fromkeys([*self._onward, *self._marked])
        possible = {key: self._onward[key] + self._joint_goals[key] for key in keys}
        order = _deepest_first(keys, possible, set())
        while [key for key in order if self._widen(key)]:
            pass  # only a cycle makes a second pass find more

    def is_reached_from(self, key: str) -> bool:
        """Whether a node's retraction reaches a goal with several proofs, or one of those."""
        return bool(self._masks[key])

    def _widen(self, key: str) -> bool:
        """Takes in what a node's steps reach, and adds steps. Says whether its mask grew."""
        earlier = self._masks[key]
        parts = [earlier, *(self._masks[step] for step in self._onward[key])]
        mask = self._bit.get(key, 0)
        for part in parts:
            mask |= part
        checked = max(parts, key=int.bit_count)  # no goal is missing from any one part
        while fresh := mask & ~checked:
            checked = mask
            for goal in self._goals_proved_by(fresh):
                needed = sum(self._bit[proof] for proof in self._sound[goal])
                if mask & needed == needed and not mask & self._bit[goal]:
                    self._onward[key].append(goal)
                    mask |= self._bit[goal] | self._masks[goal]
        self._masks[key] = mask
        return mask != earlier

    def _goals_proved_by(self, mask: int) -> Iterator[str]:
        while mask:
            place = mask.bit_length() - 1
            mask ^= 1 << place
            yield from self._joint_goals[self._marked[place]]


def _deepest_first(starts: Iterable[str], onward: Steps, seen: set[str]) -> list[str]:
    """The starts and all that they lead to, each after what it leads to. All join `seen`."""
    order = []
    path = [("", iter(starts))]
    while path:
        key, steps = path[-1]
        step = next((step for step in steps if step not in seen), None)
        if step is None:
            order.append(key)
            path.pop()
        else:
            seen.add(step)
            path.append((step, iter(onward.get(step, ()))))
    return order[:-1]
