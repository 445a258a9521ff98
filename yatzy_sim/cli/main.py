"""The `yatzy-sim` command, and how it ends."""

import sys
import warnings
from collections import Counter
from importlib import import_module
from typing import Any

import click

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.cli.streams import open_streams
from yatzy_sim.support.collector import collect_rarely
from yatzy_sim.support.errors import InputError, WorkerError, quote, unknown
from yatzy_sim.support.interrupts import errors_after_interrupt_ignored, leave_now, stop_on_signals
from yatzy_sim.support.log import log
from yatzy_sim.support.version import VERSION

STRATEGY_FAILED, BAD_INPUT, OUR_ERROR = 1, 2, 3

# The commands' modules, in the order of --help.
_PLAYING = ("tournament", "report", "listing", "rules", "solve")
_AUTHORING = ("new", "check", "replay", "review", "exact", "compare", "sweep", "tune", "moves")
_AT_THE_TABLE = ("match", "advise", "play")
_MODULES = (*_PLAYING, *_AUTHORING, *_AT_THE_TABLE)


class _Commands(click.Group):
    """The group of commands, which turns errors into messages and exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (
            cmd_name not in self.commands
            and not ctx.resilient_parsing
            and not cmd_name.startswith("-")
        ):
            ctx.fail(unknown("command", cmd_name, self.commands))
        return self.commands.get(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        if command:
            _warn_of_repeated_options(command, words)
        return name, command, words

    def invoke(self, ctx: click.Context) -> Any:
        log.propagate = False  # a bot under `replay` may set up logging of its own
        ctx.call_on_close(lambda: setattr(log, "propagate", True))
        try:
            with errors_after_interrupt_ignored():
                return super().invoke(ctx)
        except InputError as error:
            _explain(f"Error: {error}", error)
            ctx.exit(BAD_INPUT)
        except StrategyError as error:
            _explain(str(error), error)
            ctx.exit(STRATEGY_FAILED)
        except WorkerError as error:
            _explain(str(error), error)
            ctx.exit(OUR_ERROR)
        except KeyboardInterrupt as interrupt:
            _explain("\nStopped.", interrupt)
            leave_now()


@click.group(
    cls=_Commands,
    commands=[import_module(f"yatzy_sim.cli.{name}").command for name in _MODULES],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, prog_name="yatzy-sim", message="%(prog)s %(version)s")
def commands() -> None:
    """Write Yatzy bots, play them through millions of seeded games, and learn why they lose.

    A STRATEGY is a name from `list`, or FILE.py, or FILE.py:Class. Parameters go behind it, as in
    greedy:face_ties=high,box_ties=first, and a label in front, as in old=v1/bot.py.
    """


def run() -> None:
    collect_rarely()
    results = open_streams()
    warnings.showwarning = lambda message, *where, **more: log.warning(f"Warning: {message}")
    stop_on_signals()
    try:
        commands(prog_name="yatzy-sim")
    finally:
        sys.stdout.flush()
        if results and results.failure:
            log.error(f"Error: Cannot print the results: {results.failure.strerror}.")
            sys.exit(BAD_INPUT)


def _warn_of_repeated_options(command: click.Command, words: list[str]) -> None:
    parser = command.make_parser(click.Context(command, resilient_parsing=True))
    values, _, given = parser.parse_args(list(words))
    for option, count in Counter(given).items():
        if (
            count > 1
            and isinstance(option, click.Option)
            and not (option.multiple or option.is_flag)
        ):
            last = quote(values[option.name or ""])
            log.warning(
                f"Warning: {option.opts[0]} is given {count} times. The last, {last}, is used."
            )


def _explain(message: str, error: BaseException) -> None:
    log.error("\n".join([message, *getattr(error, "__notes__", ())]))
