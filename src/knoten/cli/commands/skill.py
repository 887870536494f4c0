import click

from knoten.cli.options import json_option
from knoten.console.invocation import Invocation
from knoten.features.agents.skill import Skill, skill


@click.command("skill")
@click.option("--install", is_flag=True, help="Copy it to your folders where agents look.")
@click.option("--project", is_flag=True, help="Install it in this repository instead.")
@json_option
@click.pass_obj
def command(invocation: Invocation, install: bool, project: bool) -> None:
    """Print the skill that teaches a coding agent the loop."""
    invocation.report(
        skill(install=install, project=project, folder=invocation.folder or "."), _prose
    )


def _prose(result: Skill) -> list[str]:
    return [f"+ {path}" for path in result.installed] or result.text.splitlines()
