"""What is said of a tag that looks like several."""

import shlex
from collections.abc import Iterable

from knoten.text.markdown import one_line
from knoten.text.values import comma_list


def comma_warnings(tags: Iterable[str]) -> list[str]:
    """A warning for each tag that has commas between words, with the flags that give several."""
    warnings = []
    for tag in map(one_line, tags):
        if len(parts := comma_list(tag)) > 1:
            flags = " ".join(f"--tag {shlex.quote(part)}" for part in parts)
            warnings.append(f"'{tag}' is one tag. For {len(parts)}, repeat the flag: {flags}")
    return warnings
