import click

from evalsite.cli.terminal import open_existing_store, open_store
from judgments.core.errors import InputError


@click.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(["viewer", "reviewer", "editor", "admin", "ingest"]))
def token(name: str, role: str) -> None:
    """Make an API token and print it, this once."""
    open_store()
    from judgments.accounts.models import Role, Token

    click.echo(Token.issue(name, Role(role)))


@click.command()
@click.argument("name", required=False)
@click.option("--port", default=8000, show_default=True, help="Of the server, unless EVALSITE_URL is set.")
def sign_in_link(name: str | None, port: int) -> None:
    """Print a one-time sign-in link. It is for NAME, or else for the first admin."""
    open_existing_store()
    from django.conf import settings

    from judgments.accounts import people
    from judgments.accounts.welcome import welcome_path

    person = people.first_admin() if name is None else people.named(name)
    if person is None or not person.is_active:
        names = ", ".join(people.admins().values_list("username", flat=True)) or "none yet"
        raise InputError(f"Nobody on the team is named “{name}”. Admins: {names}.")
    click.echo(f"This link signs {person.username} in once, to set a new password:", err=True)
    click.echo((settings.SITE_URL or f"http://127.0.0.1:{port}") + welcome_path(person))
