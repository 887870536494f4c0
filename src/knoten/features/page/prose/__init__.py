"""Markdown and its formulas, as the HTML that the page shows."""
