"""What kind of graph a folder holds, going by the files in it."""

import os

from knoten.model.config import CONFIG_FILE
from knoten.model.names import BINDING, VERDICTS


def is_graph(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, CONFIG_FILE))


def is_overlay(root: str) -> bool:
    return os.path.lexists(os.path.join(root, BINDING))


def is_governed(root: str) -> bool:
    """Whether the graph has a numbered folder of verdicts, such as `verdicts/0000`."""
    try:
        folders = os.listdir(os.path.join(root, VERDICTS))
    except (FileNotFoundError, NotADirectoryError):
        return False
    return any(len(name) == 4 and name[0] == "0" and name.isdigit() for name in folders)
