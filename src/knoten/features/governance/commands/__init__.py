"""The commands under `knoten govern`, each in the file of its name.

holders.py, rulings.py and findings_prose.py hold what several of them share.
"""
