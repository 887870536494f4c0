"""Deciding on a write. The gate, replay and the audit share this code, and it reads no file.

Start at `decide` in decision.py. It asks, in this order:

- which partitions the write needs (ownership.py), and whether its key holds them (authority.py);
- for a join of two clones, whether both sides can land (joins.py);
- whether the nodes meet the rules, and the policies of governance.yaml (charter.py, policy.py,
  enforcement.py). Their SPARQL and SHACL run in a child process (facts.py, worker.py);
- whether a write that needs approval has it (approval.py, binding.py).
"""
