# Who may write where, and what a write must meet. After an edit, run `knoten govern seal`.
#
# policies:
#   - id: findings-are-reviewed
#     targets: finding
#     claim: ASK { $target :status "open" }  # any other needs approval
#     effect: require-approval
#     window: 86400

principals:
