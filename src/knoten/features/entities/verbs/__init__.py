"""khive's verbs, one to a file. What several of them share lies in the folder above."""
