# For a graph in a sub-folder, set `entry: knoten -C FOLDER validate --staged` in your own config.
- id: knoten-validate
  name: validate the research graph
  entry: knoten validate --staged
  language: python
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
  pass_filenames: false
  # A commit that only deletes a node names no file, and is the one that leaves links dangling.
  always_run: true

- id: knoten-record
  name: protect the research record
  entry: knoten validate --commit-msg
  language: python
  stages: [commit-msg]
  always_run: true

- id: knoten-lint
  name: lint the knowledge commit's message
  entry: knoten lint
  language: python
  stages: [commit-msg]
  always_run: true

# The id under which ckc-lint publishes the same hook.
- id: ckc
  name: lint the knowledge commit's message
  entry: ckc-lint
  language: python
  stages: [commit-msg]
  always_run: true
