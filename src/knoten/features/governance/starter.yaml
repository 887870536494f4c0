# Who may write where, and what a write must meet. After an edit, run `knoten govern seal`.
#
# policies:
#   - id: findings-are-reviewed
#     targets: finding
#     message: A finding is settled only after a review.
#     when_changed: status                   # so other edits need no approval
#     claim: ASK { $target :status "open" }  # any other status needs approval
#     effect: require-approval
#     window: 86400

principals:
