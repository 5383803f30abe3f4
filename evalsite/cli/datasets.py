from typing import IO, Any

import click

from evalsite.cli.files import file_options, name_of, seekable
from evalsite.cli.options import json_option
from evalsite.cli.terminal import open_store, print_json, say


@click.command()
@click.argument("cases", type=click.File("rb"))
@click.option("--name", help="The dataset to add a version to. The file's name by default.")
@file_options
@click.option("--area", help="Read the file as this area's, if it is not recognised.")
@click.option("--split-seed", type=int, help="Divide cases without a split into calibration and test.")
@json_option
def upload(
    cases: IO[bytes],
    name: str | None,
    pairs: tuple[str, ...],
    area: str | None,
    split_seed: int | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Store a file of cases as a dataset version. CASES may be - for standard input."""
    open_store()
    from benchmarks.datasets.describing import describe, describe_in_words
    from benchmarks.datasets.mapping import FIELDS
    from benchmarks.datasets.storing import store_file
    from judgments.core.files.columns import parse_mapping
    from judgments.core.files.options import FileOptions

    mapping, options = parse_mapping(pairs, FIELDS), FileOptions.taken_from(given)
    with seekable(cases) as stream:
        dataset = store_file(
            stream,
            name_of(cases),
            name=name,
            mapping=mapping,
            options=options,
            area=area,
            split_seed=split_seed,
        )
    if as_json:
        print_json(describe(dataset))
    else:
        say(describe_in_words(dataset))
