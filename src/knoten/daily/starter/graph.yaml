# This graph's vocabulary and rules. knoten enforces what is declared here and nothing else.
format: 1
name: $name

node_types:
  question: what the graph sets out to answer
  source: a paper, a dataset or a hunch that work started from
  idea: a direction that is not yet testable
  hypothesis: a claim that an experiment could kill
  experiment: a test, with what it measured
  finding: what the experiments showed
  retraction: the withdrawal of an earlier claim
  gate: a standing check that claims must get past
statuses: [open, alive, dead, retracted, superseded, active]

# Once tags are listed, a misspelt one is refused.
# tags: [data, training, evaluation]

# Results that `knoten metric` follows over time.
# metrics:
#   accuracy: {goal: max}

rules:
  - id: deaths-must-name-a-cause
    when_status: dead, retracted
    require_sections: Why it died, What would reopen this
    require_field_one_of:
      # Add the causes of your own field.
      cause: [no_signal, worse, bug, leakage, not_reproduced, cost_hurdle, structural_blocker,
              selection_bias, weak_baseline, underpowered, crowding_decay]
    message: Leave the next person a reason and a way back.

$rules