# For a graph in a sub-folder, set `entry: knoten -C FOLDER validate --staged` in your own config.
- id: knoten-validate
  name: validate the research graph
  entry: knoten validate --staged
  language: python
  pass_filenames: false
  # A commit that only deletes a node names no file, and is the one that leaves links dangling.
  always_run: true
