from knoten.cli.launch import run

run()
