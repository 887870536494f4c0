shapes: shapes.ttl
policies:
  - id: reviewed
    targets: finding
    message: A finding is settled only after a review.
    when_changed: status
    claim: ASK { $target :status "open" }
    effect: require-approval
    window: 86400
