"""Running one verb for many items."""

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
    """Refuses too many items, and any of the arguments in `single` beside them."""
    if len(items) > MOST_ITEMS:
        raise InvalidInput(f"{key} holds {len(items)}, and the limit is {MOST_ITEMS}")
    for name, value in single.items():
        if value not in (None, (), []):
            raise InvalidInput(f"with {key}, give {name} in each of them")


@contextlib.contextmanager
def numbered(label: str, index: int) -> Iterator[None]:
    """Starts the message of an error with the item that it is about, as in `item 3: `."""
    try:
        yield
    except KnotenError as error:
        error.message = f"{label} {index}: {error.message}"
        raise


def run_each(
    call: Call,
    verb: Operation[..., Json],
    items: Sequence[Json],
    space: Space,
    *,
    atomic: bool,
    list_as: str | None,
) -> Json:
    """Runs a verb on each item. Unless it is `atomic`, one that fails stops no other."""
    batch = Batch(call)
    created, errors = [], []
    with batch.atomically() if atomic else contextlib.nullcontext():
        for index, item in enumerate(items):
            try:
                with numbered("item", index):
                    created.append(batch.run(verb, **checked(verb, {**space, **item})))
            except KnotenError as error:
                if batch.is_atomic:
                    raise
                errors.append({"index": index, "error": error.with_hint()})
    return bulk_answer(created, list_as, None if atomic else errors)


def bulk_answer(created: list[Json], list_as: str | None, errors: list[Json] | None = None) -> Json:
    """Counts what was created and what failed. The records go under the key `list_as`, if any."""
    failed = len(errors or ())
    answer: Json = {
        "attempted": len(created) + failed,
        "created": len(created),
        "skipped": 0,
        "failed": failed,
    }
    if errors is not None:
        answer["errors"] = errors
    if list_as:
        answer[list_as] = created
    return answer
