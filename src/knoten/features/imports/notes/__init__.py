"""Markdown notes: each file of a vault, or a single file, becomes a node of the type `note`.

`import_notes.py` is the place to start. A *vault* is the folder that the notes lie in.
"""
