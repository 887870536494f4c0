"""The steps by which `json_lines.py` finds objects, and sorts them into segments."""
