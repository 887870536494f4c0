# The statuses of a blueprint's statements. The ranks line up with those of the ckc pack.

# A refuted lemma puts these in question, and does not lower their status.
ranks_skip_falls: true
# All finished work has one rank, so that `effective` names a statement on which work is left.
ranks:
  lean.not-ready: 0
  lean.unstated: 1
  lean.stated: 2
  lean.defined: 4
  lean.proved: 4
  lean.fully-proved: 4
  lean.in-mathlib: 4

meanings:
  lean.not-ready: open
  lean.unstated: open
  lean.stated: open
  lean.defined: alive
  lean.proved: alive
  lean.fully-proved: alive
  lean.in-mathlib: alive
