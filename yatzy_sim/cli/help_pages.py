"""The layout of `--help`: commands in groups, rarer options under headings, and examples."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

# The options that stand under a heading of their own, in any command that has them.
_HEADINGS = {
    "For contests": ("--keep-going", "--budget", "--csv", "--feedback", "--no-code"),
    "For workers and clusters": ("--jobs", "--timeout", "--scheduler"),
    "For the browser": ("--port", "--no-browser"),
}


class Command(click.Command):
    """A command whose `epilog` is an example, and whose rarer options have headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        heading_of = {name: heading for heading, names in _HEADINGS.items() for name in names}
        sections: dict[str, list[tuple[str, str]]] = {one: [] for one in ("Options", *_HEADINGS)}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx)):
                sections[heading_of.get(option.opts[0], "Options")].append(row)
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_examples(formatter, [f"{self.name} {self.epilog}"])


def command(name: str, example: str) -> Callable[[Callable[..., Any]], Command]:
    """Make a command of a function. `example` is what follows its name in a typical use."""
    return click.command(name, cls=Command, epilog=example)


def write_groups(formatter: click.HelpFormatter, groups: Mapping[str, Sequence[Command]]) -> None:
    width = max(len(str(one.name)) for group in groups.values() for one in group)
    for heading, group in groups.items():
        rows = [(str(one.name).ljust(width), one.get_short_help_str(100)) for one in group]
        with formatter.section(heading):
            formatter.write_dl(rows)


def write_examples(formatter: click.HelpFormatter, examples: Sequence[str]) -> None:
    with formatter.section("Example"):
        for example in examples:
            formatter.write(f"  yatzy-sim {example}\n")
