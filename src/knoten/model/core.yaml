# The words that knoten gives a meaning to. Code asks for the role on the left.
statuses:
  open: open
  alive: alive
  dead: dead
  retracted: retracted
  superseded: superseded

# The statuses of a run.
outcomes:
  kept: kept
  discarded: discarded
  crashed: crashed

types:
  question: question
  source: source
  idea: idea
  hypothesis: hypothesis
  experiment: experiment
  finding: finding
  run: run
  replication: replication
  gate: gate
  former_gate: method

# For the types that knoten adds to a graph when it first files one.
descriptions:
  note: a page of notes, imported from markdown
  source: a paper, a dataset or a hunch that work started from
  experiment: a test, with what it measured
  run: one try of an experiment loop
  replication: an experiment that was run again

sections:
  death: Why it died
  reopen: What would reopen this
  covers: Covers
  rule: The rule
  reason: Why it exists
  superseded: Superseded
  attachments: Attachments
  output: Output
  edit: Edit

roles:
  survived: kn:survivedGate
  killed: kn:killedByGate
  blocked: kn:blockedBy
  retracts: npx:retracts
  supersedes: npx:supersedes
  derived: prov:wasDerivedFrom
  tests: kn:tests
  supports: mp:supports
  challenges: mp:challenges
  built_on: kn:builtOn

# How established each status is, a fall being lowest. The numbers line up with the ckc pack's.
ranks: {open: 0, alive: 4}

# A link is written on the newer node.
#   roots    following it leads towards the node's question
#   carries  the kinds of fall that pass from its target to the node that cites it
#   general  ...but only to a node that has two or more such links
#   rests    the node is no better established than its target
# Learning from a dead idea is healthy, so most links carry a retraction and not a death.
relations:
  kn:survivedGate: {inverse: kn:gateSurvivedBy, carries: [retracted]}
  kn:killedByGate: {inverse: kn:gateKilled}
  kn:blockedBy: {inverse: kn:blocks}
  kn:tests: {inverse: kn:testedBy, roots: true}
  kn:builtOn: {inverse: kn:builtOnBy, roots: true}
  kn:dependsOn: {inverse: kn:dependedOnBy, roots: true, carries: [dead, retracted], rests: true}
  kn:assumes: {inverse: kn:assumedBy, roots: true, carries: [dead, retracted], rests: true}
  kn:followsFrom: {inverse: kn:entails, roots: true, carries: [dead, retracted]}
  kn:explains: {inverse: kn:explainedBy, roots: true, carries: [retracted]}
  kn:generalises: {inverse: kn:generalisedBy, roots: true, carries: [retracted]}
  mp:supports: {inverse: mp:supportedBy, roots: true}
  mp:challenges: {inverse: mp:challengedBy, roots: true}
  npx:retracts: {inverse: npx:retractedBy}
  npx:supersedes: {inverse: npx:supersededBy, roots: true, carries: [retracted], general: true}
  prov:wasDerivedFrom: {inverse: prov:hadDerivation, roots: true, carries: [retracted]}
  prov:used: {inverse: prov:wasUsedBy, carries: [retracted]}
