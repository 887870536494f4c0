# `knoten govern init` adds the principals, and turns these on.
policies:
  - id: single-placement
    targets: placement
    message: The household is placed already.
    skip_ended: true  # so a household can move: end the old link with --valid-to
    claim: |
      ASK { FILTER NOT EXISTS {
        $target :places ?household . ?other :places ?household . FILTER(?other != $target)
      } }

  - id: has-source
    targets: placement
    message: Say who counted it.
    require_edge: prov:wasDerivedFrom
