"""The `yatzy-sim` entry point: its commands, exit statuses and output streams."""

import io
import os
import sys
import warnings
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.cli import bots, game, runs
from yatzy_sim.cli.help_pages import write_examples, write_groups
from yatzy_sim.support.errors import InputError, WorkerError, quote, unknown
from yatzy_sim.support.runtime import (
    collect_rarely,
    errors_after_interrupt_ignored,
    exit_now,
    log,
    stop_on_signals,
)
from yatzy_sim.support.system import CLOSED_PIPE_ERRORS, is_windows_console
from yatzy_sim.support.version import VERSION

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

STRATEGY_FAILED, BAD_INPUT, OUR_ERROR = 1, 2, 3

_GROUPS = {
    "Play bots and compare them": [
        runs.tournament_command,
        runs.match_command,
        runs.league_command,
        runs.report_command,
        runs.rerun_command,
    ],
    "Write a bot": [bots.new_command, bots.check_command, bots.replay_command, game.list_command],
    "Judge and improve a bot": [
        bots.review_command,
        bots.compare_command,
        runs.sweep_command,
        bots.tune_command,
        bots.exact_command,
        bots.moves_command,
    ],
    "Play and study the game": [
        game.play_command,
        game.advise_command,
        game.guide_command,
        game.rules_command,
        game.solve_command,
        game.learn_command,
    ],
}
_EXAMPLES = ["new my-bot", "tournament my_bot.py greedy optimal --report", "review my_bot.py"]


class _Commands(click.Group):
    """The group of commands, which turns errors into messages and exit statuses."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_groups(formatter, _GROUPS)
        write_examples(formatter, _EXAMPLES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (cmd_name in self.commands or ctx.resilient_parsing or cmd_name.startswith("-")):
            ctx.fail(unknown("command", cmd_name, self.commands))
        return self.commands.get(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        if command:
            _warn_of_repeated_options(ctx, command, words)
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
            exit_now()


@click.group(
    cls=_Commands,
    commands=[command for group in _GROUPS.values() for command in group],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, prog_name="yatzy-sim", message="%(prog)s %(version)s")
def commands() -> None:
    """Write Yatzy bots, play them through millions of seeded games, and learn why they lose.

    A BOT is a name from `list`, or FILE.py, or FILE.py:Class, or RUN@NAME for the bot that a
    run has stored. Parameters go after it, as in greedy:face_ties=high,box_ties=first. A label goes
    before it, as in old=v1/bot.py.
    """


def run() -> None:
    collect_rarely()
    results = _open_streams()
    warnings.showwarning = lambda message, *where, **more: log.warning(f"Warning: {message}")
    stop_on_signals()
    try:
        commands(prog_name="yatzy-sim")
    finally:
        sys.stdout.flush()
        if results and results.failure:
            log.error(f"Error: Cannot print the results: {results.failure.strerror}.")
            sys.exit(BAD_INPUT)


def _warn_of_repeated_options(ctx: click.Context, command: click.Command, words: list[str]) -> None:
    parser = command.make_parser(click.Context(command, ctx, resilient_parsing=True))
    values, _, given = parser.parse_args(list(words))
    for option, count in Counter(given).items():
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if count > 1 and takes_one:
            name, last = option.opts[0], quote(values[option.name or ""])
            log.warning(f"Warning: {name} is given {count} times. The last, {last}, is used.")


def _explain(message: str, error: BaseException) -> None:
    log.error("\n".join([message, *getattr(error, "__notes__", ())]))


class _DeferredErrorStream(io.FileIO):
    """A stream that stores a write error instead of raising it, so that the command can finish."""

    failure: OSError | None = None

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in CLOSED_PIPE_ERRORS:  # as after `| head`, which is no failure
                self.failure = error
            return len(memoryview(data))


def _open_streams() -> _DeferredErrorStream | None:
    """Give results their own file descriptor, so that even a bot's C code cannot print there."""
    # Open /dev/null on any closed standard stream, or the next file opened would get its number.
    while (unused := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(unused, True)
    os.close(unused)
    sys.stdout = sys.stdout or os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.stderr or os.fdopen(2, "w", closefd=False)
    if not is_windows_console(sys.stderr):
        sys.stderr = _as_text(_DeferredErrorStream(2, "w", closefd=False), sys.stderr.encoding)
    if is_windows_console(sys.stdout):
        return None
    results = _DeferredErrorStream(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = _as_text(results, sys.stdout.encoding)
    return results


def _as_text(stream: _DeferredErrorStream, encoding: str) -> io.TextIOWrapper:
    buffered = io.BufferedWriter(stream)
    return io.TextIOWrapper(buffered, encoding, "backslashreplace", line_buffering=True)
