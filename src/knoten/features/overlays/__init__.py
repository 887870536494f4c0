"""Scratch graphs that lie over another one."""
