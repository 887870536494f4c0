import itertools
import random

import pytest

from knoten.analysis.fallout import fallout
from knoten.analysis.grounds import Fall, Grounds
from knoten.model.node import Link
from tests.analysis.test_doubt import WORDS

STATUSES = [*(word for word in WORDS.ranks if "math" in word), "math.disproved", "retracted"]
RELATIONS = ["kn:dependsOn", "prov:used", "npx:supersedes", *["ckc:closes"] * 3]


def unfolded(found, start):
    first, barred = found.starts.get(start, (found.onward.get(start, []), []))
    seen, waiting = {start}, list(first)
    while waiting:
        if (key := waiting.pop()) not in seen and key not in barred:
            seen.add(key)
            waiting += found.onward.get(key, [])
    return seen - {start}


def random_grounds(pick):
    ids = list("abcdefghijkl"[: pick.randint(3, 12)])
    statuses = {key: pick.choices(STATUSES, [4, 3, 2, 2, 6, 1, 0.5])[0] for key in ids}
    links = [
        Link(pick.choice(ids), pick.choice(RELATIONS), pick.choice(ids))
        for _ in range(pick.randint(2, 2 * len(ids)))
    ]
    despite = {pick.choice(ids): [Fall(pick.choice(ids), "retracted")] for _ in range(2)}
    stated = {key: pick.choice(STATUSES[:3]) for key in pick.sample(ids, len(ids) // 2)}
    return Grounds(WORDS, statuses, links, despite, stated)


def test_it_unfolds_to_the_spread_of_each_retraction():
    for seed in range(3000):
        grounds = random_grounds(random.Random(seed))
        found = fallout(grounds)
        for key in grounds.statuses:
            expected = grounds.spread(then=Fall(key, "retracted")).keys()
            assert unfolded(found, key) == expected, (seed, key)


@pytest.mark.parametrize("proofs", [0, 1, 2])
def test_a_long_chain_takes_as_many_steps_as_it_has_links(proofs):
    goals = [f"g{number}" for number in range(2000)]
    links = []
    for lower, upper in itertools.pairwise(goals):
        links.append(Link(upper, "kn:dependsOn", lower))
        for proof in (f"{upper}-{number}" for number in range(proofs)):
            links += [Link(proof, "kn:dependsOn", lower), Link(proof, "ckc:closes", upper)]
    statuses = {link.source: "math.machine-checked" for link in links}
    stated = dict.fromkeys(goals, "math.proved-informal")
    found = fallout(Grounds(WORDS, statuses | {"g0": "math.open"}, links, {}, stated))
    steps = [*found.onward.values(), *itertools.chain(*found.starts.values())]
    assert sum(map(len, steps)) <= len(links)
    assert unfolded(found, "g0") == statuses.keys()
