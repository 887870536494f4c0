  # From question to finding, each step names the one before it.
  - id: sources-must-be-findable-again
    when_type: source
    require_field: origin
    message: Say where it is, by URL, DOI or path.

  - id: ideas-must-cite-what-prompted-them
    when_type: idea
    require_edge_target: {rel: prov:wasDerivedFrom, type: question}
    message: An idea serves a question.

  - id: ideas-come-from-sources
    when_type: idea
    require_edge_target: {rel: prov:wasDerivedFrom, type: [source, finding]}
    message: An idea starts from a source or a finding.

  - id: hypotheses-come-from-ideas
    when_type: hypothesis
    require_edge_target: {rel: prov:wasDerivedFrom, type: idea}
    message: A hypothesis makes an idea testable.

  - id: hypotheses-must-say-what-they-do-not-test
    when_type: hypothesis
    require_sections: The claim, What this does not test
    message: State one claim and its limits.

  - id: hypotheses-are-claims-not-runs
    when_type: hypothesis
    forbid_fields: results, repro
    message: Numbers and commands belong on the experiment.

  - id: alive-hypotheses-must-have-been-tested
    when_type: hypothesis
    when_status: alive
    require_backlink: {rel: kn:testedBy, type: experiment}
    message: Nothing has tested it yet.

  - id: experiments-test-a-hypothesis
    when_type: experiment
    require_edge_target: {rel: kn:tests, type: hypothesis}
    message: Name the hypothesis at stake.

  - id: experiments-must-be-rerunnable
    when_type: experiment
    require_sections: Setup, How to reproduce
    message: Someone else must be able to run it.

  # An open experiment is a plan, and has no results yet.
  - id: experiments-must-record-what-they-measured
    when_type: experiment
    when_status: alive, dead, retracted, superseded, active
    require_sections: Result
    require_field: results
    message: A finished experiment carries its numbers.

  - id: findings-come-from-experiments
    when_type: finding
    unless_edge: npx:supersedes
    require_edge_target: {rel: prov:wasDerivedFrom, type: experiment}
    message: Name the experiment that showed it.

  - id: findings-cite-the-run-rather-than-repeat-it
    when_type: finding
    forbid_fields: repro
    message: The command belongs on the experiment.
