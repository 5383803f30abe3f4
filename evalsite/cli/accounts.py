import click

from evalsite.cli.terminal import open_store


@click.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(["viewer", "reviewer", "editor", "admin", "ingest"]))
def token(name: str, role: str) -> None:
    """Make an API token and print it, this once."""
    open_store()
    from evalsite.accounts.models import Role, Token

    click.echo(Token.issue(name, Role(role)))
