"""Times as knoten stores them: in UTC, and written so that they sort as the times do."""

from datetime import UTC, datetime


def time_text(time: datetime) -> str:
    """A time to the second, such as 2031-01-31T09:30:00Z."""
    return time.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def timestamp(time: datetime) -> str:
    """A time to the microsecond. `time` must be in UTC."""
    return time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
