# Add this to governance.yaml, or try it on the past: knoten govern replay --rules registry-policy.yaml
policies:
  - id: registry-agrees
    targets: placement
    message: The registry has the household in another district.
    probe: ASK { $target :places/^:registers ?entry }
    claim: |
      ASK { FILTER NOT EXISTS {
        GRAPH ?district { $target :places ?household }
        ?entry :registers ?household ; :district ?name .
        FILTER(?district != IRI(CONCAT(STR(graph:), ?name)))
      } }
