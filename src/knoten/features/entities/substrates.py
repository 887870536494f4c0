"""The sorts of record, which khive calls substrates. The core names `ENTITY` and `NOTE`."""

from knoten.model.vocabulary import ENTITY, NOTE

EDGE, EVENT, PROPOSAL = "edge", "event", "proposal"
NODE = "node"
"""A node that is neither an entity nor a note, such as a claim."""
FILE = "file"
"""A file of the graph that is no node."""

PLURALS = {ENTITY: "entities", NOTE: "notes", EDGE: "edges"}
