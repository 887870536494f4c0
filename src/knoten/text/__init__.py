"""Text in and out: YAML values, markdown outlines, in-place edits and search terms."""
