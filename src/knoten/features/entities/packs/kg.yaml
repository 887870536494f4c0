# Things and notes about them: the vocabulary of khive 0.8.0.

events: true

entities:
  concept:
    meaning: a method, model or theory
    entity_types: [algorithm, architecture, axiom, datatype, definition, design_pattern, function, goal,
                   instance, interface, mathematical_operation, metric, model_family, module, objective,
                   research_gap, structure, technique, theorem, theory]
  document:
    meaning: something written, such as a paper
    aliases: [doc, paper]
    entity_types: [blog_post, book, documentation, paper, report, specification, thesis]
  dataset:
    meaning: data to train or measure on
    aliases: [data, benchmark]
    entity_types: [benchmark, corpus, evaluation_set, synthetic_dataset, test_set, training_set]
  project:
    meaning: a body of code
    aliases: [repo, crate, library, lib]
    entity_types: [application, framework, library, repository, tool]
  person:
    meaning: someone
    aliases: [author, researcher]
  org:
    meaning: a group of people
    aliases: [organization, organisation, lab, company]
    entity_types: [academic_institution, company, consortium, government_agency, nonprofit, research_lab,
                   standards_body]
  artifact:
    meaning: something built, such as a checkpoint
    entity_types: [checkpoint, embedding_index, export, profile, snapshot, state_bundle]
  service:
    meaning: something that runs and answers
    entity_types: [api, database, embedding_engine, inference_engine, mcp_server, retrieval_engine,
                   search_engine]
  resource:
    meaning: instructions to reuse
    aliases: [atom, runbook, template, prompt, skill, tool]

# The first is the default.
notes:
  observation: {meaning: something seen}
  insight: {meaning: what several observations add up to}
  question: {meaning: something to find out, type: note-question}
  decision: {meaning: a choice and its reasons}
  reference: {meaning: where to look}

relations:
  contains:
    inverse: contained_in
    weighted: true
    pairs: {concept: [concept], project: [project, artifact], org: [project, service, org]}
  part_of:
    inverse: has_part
    weighted: true
    pairs: {concept: [concept], project: [project, org], person: [org, project], org: [org]}
  instance_of:
    inverse: has_instance
    weighted: true
    pairs: {entity: [concept], service: [project], person: [org, project]}
  extends:
    inverse: extended_by
    weighted: true
    pairs: {concept: [concept]}
  variant_of:
    inverse: has_variant
    weighted: true
    pairs: {concept: [concept], artifact: [artifact]}
  introduced_by:
    inverse: introduces
    weighted: true
    pairs:
      concept: [document, person, org]
      document: [person, org]
      artifact: [document]
      service: [document]
  supersedes:
    inverse: superseded_by
    weighted: true
    replaces: true
    pairs:
      concept: [concept]
      document: [document]
      dataset: [dataset]
      artifact: [artifact]
      service: [service]
      note: [note]
  derived_from:
    inverse: source_of
    weighted: true
    pairs: {artifact: [dataset, document, project, artifact], document: [document]}
  precedes:
    inverse: follows
    weighted: true
    pairs:
      document: [document]
      dataset: [dataset]
      artifact: [artifact]
      service: [service]
      project: [project]
      org: [org]
      decision: [decision]
  depends_on:
    inverse: needed_by
    weighted: true
    carries: [dead, retracted]
    pairs:
      project: [project]
      service: [project, service, artifact, dataset]
      artifact: [project, service]
      document: [document]
      org: [org]
  enables:
    inverse: enabled_by
    weighted: true
    pairs: {concept: [concept], service: [concept], dataset: [concept], org: [org]}
  implements:
    inverse: implemented_by
    weighted: true
    pairs: {project: [concept], service: [concept]}
  competes_with:
    symmetric: true
    weighted: true
    pairs: {concept: [concept], project: [project], service: [service]}
  composed_with:
    symmetric: true
    weighted: true
    pairs: {concept: [concept], project: [project]}
  annotates:
    inverse: annotated_by
    weighted: true
    pairs: {note: [any]}
  supports:
    inverse: supported_by
    weighted: true
    pairs: &evidence
      concept: [concept]
      document: [concept]
      dataset: [concept]
      artifact: [concept]
      note: [note]
  refutes:
    inverse: refuted_by
    weighted: true
    pairs: *evidence

# What khive's verbs give a meaning to.
verbs:
  annotates: annotates
  supersedes: supersedes
  depends_on: depends_on
  dependency_kinds: [build, runtime, data, artifact, tooling, normative]
  usual_dependency_kinds:
    project: {project: build}
    service: {service: runtime, dataset: data, artifact: artifact}
    artifact: {project: tooling, service: tooling}
    document: {document: normative}
  # The warning that a hard delete leaves for each of these links that it removes.
  losses:
    derived_from: provenance_loss
    supersedes: replacement_lineage_loss
    precedes: temporal_sequence_loss
    supports: evidential_link_loss
    refutes: evidential_link_loss
