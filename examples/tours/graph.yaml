format: 1
name: tours
description: How to plan a short round trip through 100 stops on a small budget.

node_types:
  question: what the graph sets out to answer
  source: code or data that the work uses
  idea: a direction that is not yet testable
  hypothesis: a claim that an experiment could kill
  experiment: one comparison, with what it measured
  finding: what the experiments showed
  retraction: the withdrawal of an earlier claim
  gate: a standing check that claims must get past
  run: one try of an experiment loop
statuses: [open, alive, dead, retracted, superseded, active, kept, discarded, crashed]
tags: [construction, repair]

metrics:
  length: {goal: min}

rules:
  - id: deaths-must-name-a-cause
    when_status: dead, retracted
    require_sections: Why it died, What would reopen this
    require_field_one_of:
      cause: [no_signal, cost_hurdle, structural_blocker, selection_bias,
              weak_baseline, underpowered, crowding_decay]
    message: Leave the next person a reason and a way back.

  - id: experiments-can-be-run-again
    when_type: experiment
    when_status: alive
    require_field: repro.cmd
    require_result: maps
    message: Give the command, and say how many maps it ran on.

  - id: live-claims-must-cite-their-gates
    when_status: alive
    when_type: hypothesis, finding
    require_edge: kn:survivedGate
    message: A claim is alive only once it has survived a gate.
