"""A contract for import-linter: a feature imports just those others that the table says it needs."""

from importlinter import Contract, ContractCheck, output

from knoten.features import FEATURES

FOLDER = "knoten.features"


class FeatureNeeds(Contract):
    def check(self, graph, verbose):
        faults = []
        needs = {feature.package: feature.needs for feature in FEATURES}
        folders = sorted(graph.find_children(FOLDER))
        for importer in folders:
            if importer not in needs:
                faults.append(f"{importer} is not in the table")
                continue
            for other in folders:
                name = other.rpartition(".")[2]
                imports = importer != other and graph.direct_import_exists(
                    importer=importer, imported=other, as_packages=True
                )
                if imports and name not in needs[importer]:
                    faults.append(f"{importer} imports {name}, which is not among its `needs`")
                if name in needs[importer] and not imports:
                    faults.append(f"{importer} does not import {name}, which is among its `needs`")
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check):
        for fault in check.metadata["faults"]:
            output.print_error(fault)
