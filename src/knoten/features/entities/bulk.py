"""One verb for many items."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence

from knoten.engine.batch import Batch
from knoten.engine.call import Call
from knoten.engine.json_schema import checked
from knoten.engine.operation import Operation
from knoten.errors import InvalidInput, KnotenError
from knoten.features.entities.rows import Json, Space

MOST_ITEMS = 1000


def check_bulk(key: str, items: Sequence[Json], single: Mapping[str, object]) -> None:
    if len(items) > MOST_ITEMS:
        raise InvalidInput(f"{key} holds {len(items)}, and the limit is {MOST_ITEMS}")
    for name in (name for name, value in single.items() if value not in (None, (), [])):
        raise InvalidInput(f"with {key}, give {name} in each of them")


@contextlib.contextmanager
def numbered(label: str, index: int) -> Iterator[None]:
    try:
        yield
    except KnotenError as error:
        error.message = f"{label} {index}: {error.message}"
        raise


def each_item(
    call: Call,
    one: Operation[..., Json],
    items: Sequence[Json],
    space: Space,
    atomic: bool,
    listed: str,
) -> Json:
    batch, made, errors = Batch(call), [], []
    with batch.as_one() if atomic else contextlib.nullcontext():
        for index, item in enumerate(items):
            try:
                with numbered("item", index):
                    made.append(batch.run(one, **checked(one, {**space, **item})))
            except KnotenError as error:
                if batch.is_atomic:
                    raise
                errors.append({"index": index, "error": error.with_hint()})
    return counters(made, listed, None if atomic else errors)


def counters(made: list[Json], listed: str, errors: list[Json] | None = None) -> Json:
    """`listed` is the key under which to give what was made, if any."""
    failed = len(errors or ())
    counts = {"attempted": len(made) + failed, "created": len(made), "skipped": 0, "failed": failed}
    return {
        **counts,
        **({} if errors is None else {"errors": errors}),
        **({listed: made} if listed else {}),
    }
