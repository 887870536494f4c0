"""The stores and exports of experiment trackers, one format to a file."""

from knoten.features.imports.source import Source
from knoten.features.imports.trackers.study import Study


def read_studies(source: Source) -> list[Study] | None:
    """The studies in a tracker's store or export. None if the source is neither."""
    return None
