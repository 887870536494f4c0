# The words that knoten gives a meaning to. Code asks for the role on the left.
statuses:
  open: open
  alive: alive
  dead: dead
  retracted: retracted
  superseded: superseded

types:
  question: question
  source: source
  idea: idea
  hypothesis: hypothesis
  finding: finding
  gate: gate
  former_gate: method

sections:
  death: Why it died
  reopen: What would reopen this
  covers: Covers
  rule: The rule
  reason: Why it exists
  superseded: Superseded
  attachments: Attachments

roles:
  survived: kn:survivedGate
  killed: kn:killedByGate
  blocked: kn:blockedBy
  retracts: npx:retracts
  supersedes: npx:supersedes
  derived: prov:wasDerivedFrom

# A link is written on the newer node. One that `roots` leads towards the node's question.
relations:
  kn:survivedGate: {inverse: kn:gateSurvivedBy}
  kn:killedByGate: {inverse: kn:gateKilled}
  kn:blockedBy: {inverse: kn:blocks}
  kn:tests: {inverse: kn:testedBy, roots: true}
  kn:explains: {inverse: kn:explainedBy, roots: true}
  kn:generalises: {inverse: kn:generalisedBy, roots: true}
  kn:followsFrom: {inverse: kn:entails, roots: true}
  mp:supports: {inverse: mp:supportedBy, roots: true}
  mp:challenges: {inverse: mp:challengedBy, roots: true}
  npx:retracts: {inverse: npx:retractedBy}
  npx:supersedes: {inverse: npx:supersededBy, roots: true}
  prov:wasDerivedFrom: {inverse: prov:hadDerivation, roots: true}
  prov:used: {inverse: prov:wasUsedBy}
