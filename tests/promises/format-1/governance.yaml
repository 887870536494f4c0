shapes: shapes.ttl
policies:
  - id: sourced
    targets: idea
    message: Say where it came from.
    claim: ASK { $target prov:wasDerivedFrom ?source }
  - id: signed-off
    targets: source
    effect: require-approval
    window: 3600
    message: The keeper admits sources.
    require_edge: prov:used
principals:
  keeper:
    key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMXxd6vs7lPLsvfwc0ugDAgNvK8cIkRJuSQ7+huLlwpw
    partitions: ["*"]
  recorder:
    key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINjVeGBofI5wYjwJezPMxLq7+kGNE88XLPa69w0XqtsH
    partitions: [north, root]
revoked:
  SHA256:ih+6EW8gcnZURoNa1CkEITGtuDvUDh1O1H021axO4Vs: agent
