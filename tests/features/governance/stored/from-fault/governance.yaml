policies:
  - id: single-placement
    targets: placement
    message: The household is placed already.
    claim: |
      ASK { FILTER NOT EXISTS {
        $target :places ?household . ?from :places ?household . FILTER(?from != $target)
      } }
principals:
  keeper:
    key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAOhB7/zzhC+HXDdGOdLwJln5NYwm6UNXx3chmQSVTG4
    partitions: ["*"]
