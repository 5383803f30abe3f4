from dataclasses import asdict
from datetime import UTC, datetime, timedelta

import click

from evalsite.cli.options import json_option
from evalsite.cli.terminal import open_store, print_json


@click.command()
@click.option("--older-than", "days", required=True, type=click.IntRange(1, 36_500), metavar="DAYS")
@click.option("--dry-run", is_flag=True, help="Count what would go, and delete nothing.")
@json_option
def prune(days: int, dry_run: bool, as_json: bool) -> None:
    """Delete old production records.

    Their receipts and outcomes go with them.
    Totals, reviewed records and the pool of an attempt that is not yet signed off are kept.
    """
    open_store()
    from judgments.purposes import pruning

    pruned = pruning.prune(datetime.now(UTC) - timedelta(days=days), "command line", dry_run=dry_run)
    if as_json:
        print_json(asdict(pruned))
        return
    click.echo(f"{'Would delete' if dry_run else 'Deleted'} {pruned.deleted:,} records older than {days} days.")
    if pruned.kept_for_reviews:
        click.echo(f"Kept {pruned.kept_for_reviews:,} that were drawn or picked for review.")
    if pruned.kept_for_attempts:
        click.echo(f"Kept {pruned.kept_for_attempts:,} that a gate's sample is still drawing from.")
