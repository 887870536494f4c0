requires: [kg]

entities:
  workspace: {meaning: the things and notes of one piece of work}

relations:
  contains:
    pairs: {workspace: [entity, note]}

rules:
  - id: workspaces-name-their-schema
    when_type: workspace
    require_field_type: {properties.schema_version: integer}
    message: A workspace says which version of its schema it follows.
