from knoten.cli.main import run

run()
