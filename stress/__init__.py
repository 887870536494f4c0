"""Ill treatment, after which nothing may be lost and nothing may show a traceback."""
