"""What `commit`, `update` and `run` print about the nodes that a write supersedes or resembles."""

from collections.abc import Iterator

from knoten.console.prose import TITLE_WIDTH, badge, counted, fact
from knoten.console.run_prose import run_position
from knoten.daily.writing.look_alikes import LookAlike
from knoten.daily.writing.supersede import Compression
from knoten.text.markdown import one_line


def compression_lines(compressed: Compression | None) -> Iterator[str]:
    if compressed and compressed.flipped:
        yield f"  superseded: {', '.join(compressed.flipped)}"
        rules = counted(compressed.rules, "rule")
        specifics = counted(compressed.specifics, "specific")
        yield f"  the graph now stands on {rules} and {specifics}"


def look_alike_lines(warning: str | None, similar: list[LookAlike] | None) -> Iterator[str]:
    if warning:
        yield warning
    for other in similar or []:
        yield f"  [{badge(other)}] {other.id}  {one_line(other.title, TITLE_WIDTH)}"
        yield from fact("run", run_position(other.run), "    ")
        yield from fact("why it died", other.why_it_died, "    ")
        yield from fact("UNBLOCKED", other.unblocked, "    ")
