"""Who may record what: grants, policies, signed verdicts and the audit.

An ordinary write to a governed graph, such as `commit` or `update`, takes this way:

1. `GovernedWrites.around` in extensions.py is the way in. It hands the write to the gate.
2. gate.py runs the operation, has its change decided on, and signs the verdict (verdict.py).
3. `decide` in deciding/decision.py allows or denies it. Replay and the audit call it too.

An operation that is declared `unwrapped=True` skips step 1 and goes to the gate itself: the
commands of `knoten govern`, `take`, and the merge in `sync`. `govern restore` needs no verdict,
since it only puts back what is sealed. A write to an overlay leaves none either: overlays.py tries
it against the parent's policies, and `promote` later takes the way above.

The rest of the folder:

- record.py is what a decision rests on: the verdicts so far (ledger.py), and the files as those
  have sealed them (sealed.py). unsealed.py finds what was edited by hand since.
- in_git.py, joining.py and voided.py serve the git hook, `sync` and merges.
- auditing/ checks the whole record again, and trusts none of it.
- commands/ has a file for each command of `knoten govern`.
"""
