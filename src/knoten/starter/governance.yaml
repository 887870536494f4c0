# Who may write where, and what a write must meet. After an edit, run `knoten govern seal`.
#
# policies:
#   - id: findings-are-reviewed
#     targets: finding
#     require_field: reviewed_by
#     effect: require-approval
#     window: 86400

principals:
