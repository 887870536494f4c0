"""Who may record what: grants, policies, signed verdicts and the audit.

Every write to a governed graph takes this way:

1. `GovernedWrites.around` in extensions.py is the way in. It hands the write to the gate.
2. gate.py runs the operation, has its change decided on, and signs the verdict (verdict.py).
3. `decide` in deciding/decision.py allows or denies it. Replay and the audit call it too.

The rest of the folder:

- record.py is what a decision rests on: the verdicts so far (ledger.py), and the files as those
  have sealed them (sealed.py). unsealed.py finds what was edited by hand since.
- in_git.py, joining.py and voided.py serve the git hook, `sync` and merges.
- auditing/ checks the whole record again, and trusts none of it.
- commands/ has a file for each command of `knoten govern`. Those that write use the gate directly.
"""
