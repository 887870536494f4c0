# Conventional Knowledge Commits 0.1.0, as vocabulary.

# A broken claim puts those on these ladders in question, and does not lower their status.
ranks_skip_falls: true
ranks:
  math.conjectured: 0
  math.proved-informal: 1
  math.open: 2
  math.axiomatised: 3
  math.machine-checked: 4
  sci.hypothesis: 0
  sci.piloted: 1
  sci.measured: 2
  sci.supported: 3
  sci.replicated: 4

meanings:
  math.conjectured: open
  math.proved-informal: alive
  math.open: open  # it outranks a paper proof, but a proof with a hole is no proof
  math.axiomatised: alive
  math.machine-checked: alive
  math.disproved: dead
  sci.hypothesis: open
  sci.piloted: alive
  sci.measured: alive
  sci.supported: alive
  sci.replicated: alive
  sci.not-replicated: dead
  sci.falsified: dead

relations:
  ckc:proves: {inverse: ckc:provedBy, closes: true}
  ckc:closes: {inverse: ckc:closedBy, closes: true}
  ckc:refutes: {inverse: ckc:refutedBy}
  ckc:disproves: {inverse: ckc:disprovedBy}
  ckc:retracts: {inverse: ckc:retractedBy}
  ckc:invalidates: {inverse: ckc:invalidatedBy}
  ckc:supersedes: {inverse: ckc:supersededBy, replaces: true}

profiles:
  proof:
    prefix: math.
    broken: math.disproved
    types: [state, proof, formalize, axiomatize, strengthen, generalize, weaken, port]
  science:
    prefix: sci.
    broken: sci.falsified
    types: [experiment, result, replicate, "null", data, protocol, method, analysis, repro-fix]
shared_types: [conjecture, refute, retract, lit, review, expose, meta]
plain_types: [feat, fix, build, chore, ci, docs, refactor, test, perf, revert, style]
# The footer that each of these types stands for when it names only a scope.
breaking_types: {refute: Refutes, retract: Retracts}
# After one of these a claim says something else, so its description becomes the title.
restating_types: [strengthen, generalize, weaken]

id_prefixes: [conjecture, claim, result, def, definition, hypothesis, finding,
              lean, rocq, coq, isabelle, agda]

relation_footers:
  Depends-On: {rel: kn:dependsOn, does: depend}
  Assumes: {rel: kn:assumes, does: depend}
  Proves: {rel: ckc:proves, does: close}
  Closes: {rel: ckc:closes, does: close}
  Refutes: {rel: ckc:refutes, does: break}
  Disproves: {rel: ckc:disproves, does: break}
  Retracts: {rel: ckc:retracts, does: break, status: retracted}
  Invalidates: {rel: ckc:invalidates, does: break}
  Supersedes: {rel: ckc:supersedes, does: replace}
name_footers: [Lean, Formal-Statement]
slug_footer: Claim-ID
# Each with the status that it gives a commit that states none. The first one present decides.
markers: {OPEN: math.open, AXIOM: math.axiomatised, ASSUMES: null, UNREPLICATED: null}
text_footers: [Impact, Profile, Affects, BREAKING CHANGE, BREAKING-CHANGE,
               Axioms, Verified-By, Proof-Hash, Cites, Phase, Gate,
               Dataset, Raw-Data, Protocol, Method, Pre-Registration, Sample-Size, Replicates,
               Effect-Size, CI, P-Value, Code, Environment, Seed, Hardware, Metric, Ethics-Approval]

demanded_markers: {axiomatize: AXIOM}
checked: math.machine-checked
standard_axioms: [propext, Classical.choice, Quot.sound]
impacts: [patch, minor, major]

# claimgraph.json has only CKC's words, so those of node files are written as their nearest.
exported_statuses: {open: sci.hypothesis, alive: sci.supported, superseded: sci.supported,
                    dead: sci.falsified, retracted: sci.falsified,
                    lean.not-ready: math.conjectured, lean.unstated: math.conjectured,
                    lean.stated: math.open, lean.defined: math.machine-checked,
                    lean.proved: math.machine-checked, lean.fully-proved: math.machine-checked,
                    lean.in-mathlib: math.machine-checked}
exported_relations: {kn:followsFrom: Depends-On, npx:retracts: Retracts, npx:supersedes: Supersedes,
                     prov:used: Uses, prov:wasDerivedFrom: Uses}
