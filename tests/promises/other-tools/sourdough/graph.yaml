name: sourdough
node_types: [question, source, idea, hypothesis, experiment, finding, gate]
statuses: [open, alive, dead, retracted, superseded, active]
metrics:
  rise: {}
rules:
  - id: deaths-are-explained
    when_status: dead, retracted
    require_sections: why it died, reopen
  - id: ideas-have-a-source
    when_type: idea
    # Unquoted, as in the original's starter, so YAML reads `finding` as a key.
    require_edge_target: {rel: prov:wasDerivedFrom, type: source, finding}
