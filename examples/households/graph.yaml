name: households
description: Where each household lives. Each placement is a node, in its district's partition.

node_types: [household, placement, source, registry-entry]

relations:
  places: {inverse: placedBy, pairs: {placement: [household]}}
  registers: {inverse: registeredBy, pairs: {registry-entry: [household]}}
