"""Protecting the record: what a range of commits did to deaths, results and rules."""
