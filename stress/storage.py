"""A full disk, a graph that cannot be written, and a damaged cache."""

import functools
import os
import resource
import stat
from collections.abc import Iterator
from pathlib import Path

from knoten.store.cache.database import cache_folder
from stress.ground import Ground, Tally, command, crash_in, observed

WRITES = (
    ("plain", "commit new --type idea --status open"),
    ("plain", "rename n0 first"),
    ("plain", "import ../results.tsv --metric loss:min"),
    ("plain", "attach n1 ../results.tsv"),
    ("governed", "update n1 n2 --tag x"),
    ("overlay", "promote"),
)
READS = (
    "query idea",
    "index",
    "frontier",
    "show n0",
    "validate",
    "affected n0",
    "match MATCH(a)-->(b)RETURN`a`,b",
)
_PAGE = 4096
_WITHOUT_OVERRIDE = ("setpriv", "--inh-caps=-all", "--bounding-set=-dac_override")


def run(ground: Ground) -> Iterator[Tally]:
    os.environ["KNOTEN_KEY"] = str(ground.key)
    yield _full_disk(ground)
    yield _read_only(ground)
    yield _damaged_cache(ground)


def _full_disk(ground: Ground) -> Tally:
    tally = Tally("a full disk: every file capped at a random size")
    for where, words in WRITES:
        watched = "plain" if where == "overlay" else where
        old = observed((folder := ground.fresh()) / watched)
        command(folder / where, *words.split())
        new = observed(folder / watched)
        for _ in ground.times(20):
            room = int(2 ** ground.random.uniform(0, 18)) - 1
            cap = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
            done = command((folder := ground.fresh()) / where, *words.split(), before=cap)
            wrong = observed(folder / watched) != (old if done.returncode else new)
            fault = f"{words} at {room} bytes left another graph than it said" if wrong else None
            tally.count("refused" if done.returncode else "written", crash_in(done) or fault)
    return tally


def _read_only(ground: Ground) -> Tally:
    tally, folder = Tally("a read-only graph and cache"), ground.fresh()
    answers = [command(folder / "plain", *words.split()).stdout for words in READS]
    old = observed(folder / "plain")
    guarded = [
        *folder.rglob("*"),
        *(cache := Path(os.environ["KNOTEN_CACHE_DIR"])).rglob("*"),
        cache,
    ]
    through = _WITHOUT_OVERRIDE if os.geteuid() == 0 else ()
    _set_writable(guarded, False)
    try:
        for words, answer in zip(READS, answers, strict=True):
            done = command(folder / "plain", *words.split(), through=through)
            tally.count(
                "answered",
                crash_in(done) or (f"{words} differs" if done.stdout != answer else None),
            )
        for where, words in WRITES:
            done = command(folder / where, *words.split(), through=through)
            unclear = "Permission denied" not in done.stderr or observed(folder / "plain") != old
            tally.count(
                "refused", crash_in(done) or (f"{words}: {done.stderr}" if unclear else None)
            )
    finally:
        _set_writable(guarded, True)
    return tally


def _set_writable(paths: list[Path], writable: bool) -> None:
    for path in paths:
        mode = stat.S_IMODE(path.stat().st_mode)
        path.chmod(mode | 0o200 if writable else mode & ~0o222)


def _damaged_cache(ground: Ground) -> Tally:
    tally, root, pick = (
        Tally("a cache cut short, or with pages overwritten"),
        ground.fresh() / "plain",
        ground.random,
    )
    answers = {words: command(root, *words.split()).stdout for words in READS}
    sound = (file := Path(cache_folder(str(root)), "cache.sqlite")).read_bytes()
    for _ in ground.times(200):
        data = bytearray(sound[: pick.randrange(len(sound))] if pick.random() < 0.2 else sound)
        for start in (pick.randrange(0, len(sound), _PAGE) for _ in range(pick.randint(1, 4))):
            data[start : start + _PAGE] = pick.choice([bytes, pick.randbytes])(_PAGE)
        file.write_bytes(data)
        done = command(root, *(words := pick.choice(READS)).split())
        fault = f"{words} differs: {done.stderr[-200:]}" if done.stdout != answers[words] else None
        tally.count("gave the same answer", crash_in(done) or fault)
    return tally
