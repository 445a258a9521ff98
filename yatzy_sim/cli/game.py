"""The commands about the game itself: list, rules, solve, advise, guide and play."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import yatzy_sim
from yatzy_sim.cli import options
from yatzy_sim.cli.help_pages import command
from yatzy_sim.cli.options import print_json
from yatzy_sim.game.limits import SHEET_SIZE, seed_number
from yatzy_sim.support.arguments import whole_number
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import check_writable
from yatzy_sim.support.outputs import check_unused
from yatzy_sim.support.runtime import log

if TYPE_CHECKING:
    from yatzy_sim.game.rules import Rules
    from yatzy_sim.play.session import Offer

_MOVES_SHOWN, _MOVES_EXPLAINED = 6, 3
_PORT = 6363


@command("list", "--plugins my_bots")
@options.plugins
@options.as_json
def list_command(plugins: tuple[str, ...], as_json: bool) -> None:
    """List the bots and the rule sets."""
    from yatzy_sim.game.rules import rules_summary
    from yatzy_sim.game.rules_file import built_in_names
    from yatzy_sim.lineup.registry import Registry, check_distinct

    registry = Registry(plugins)
    bots = registry.everything
    rule_sets = [
        {"name": name, "summary": rules_summary(yatzy_sim.load_rules(name))}
        for name in built_in_names()
    ]
    if as_json:
        strategies = [one.description.as_dict(one.origin) for one in bots]
        print_json({"strategies": strategies, "rules": rule_sets, "broken": registry.broken})
    else:
        click.echo("Bots")
        for one in bots:
            click.echo(one.description.listing(one.origin))
        click.echo("\nRules")
        for rules in rule_sets:
            click.echo(f"  {rules['name']:14}{rules['summary']}")
    check_distinct(bots)


@command("rules", "yahtzee --vary bonus.points=35,50")
@click.argument("first", required=False, metavar="[NAME|FILE]")
@click.argument("others", nargs=-1, metavar="[OTHER]...")
@options.rules
@click.option(
    "--vary",
    multiple=True,
    metavar="KEY=A,B",
    callback=options.read_grid,
    help="Compare the rule set with versions of it, as in bonus.points=35,100. May be repeated.",
)
@options.jobs
@options.as_json
def rules_command(
    first: str | None,
    others: tuple[str, ...],
    rules: str | None,
    vary: dict[str, list[str]],
    jobs: int | None,
    as_json: bool,
) -> None:
    """Describe a rule set, or compare several.

    Two or more rule sets, or --vary, give each rule set's optimum and bonus rate, the opening moves
    that change, and what it costs to go on playing as under the first rule set.
    """
    from yatzy_sim.game.rules import rules_sections

    if first and rules and first != rules:
        log.warning(f"Two rule sets are named. Showing {first}, and ignoring --rules {rules}.")
    loaded = yatzy_sim.load_rules(first or rules)
    if others or vary:
        compared: list[Rules | str] = [loaded, *others]
        options.print_result(yatzy_sim.compare_rules(compared, vary=vary, jobs=jobs), as_json)
        return
    if as_json:
        print_json(loaded.as_dict())
    else:
        click.echo("\n\n".join(map(str, rules_sections(loaded))))


@command("solve", "--rules yacht --target 200")
@options.target
@click.option(
    "--players", default="1", metavar="N", help="With 2, solve the game of two perfect players."
)
@options.rules
@click.option("--force", is_flag=True, help="Solve again, even if the table is cached.")
@options.jobs
@options.as_json
def solve_command(as_json: bool, **settings: Any) -> None:
    """Build or load a rule set's optimal table, or its target table.

    With --players 2, find the first player's share of the win. Only a small rule set fits in
    memory.
    """
    from yatzy_sim.support.text_tables import chance_text

    solution = yatzy_sim.solve(allow_large=True, **settings)
    name, score, seconds = solution.rules.name, solution.expected_score, solution.seconds
    figures = {"rules": name, "expected_score": score, "seconds": seconds}
    finding = f"optimal play scores {score:.4f} on average"
    if isinstance(solution, yatzy_sim.TargetSolution):
        figures |= {"target": solution.target, "chance": solution.chance}
        finding = f"the best chance of at least {solution.target} is {chance_text(solution.chance)}"
    if isinstance(solution, yatzy_sim.TwoPlayerSolution):
        figures["win"] = solution.win
        finding = f"if both play perfectly, the first of two players wins {solution.win:.4%}"
    if as_json:
        print_json(figures)
    else:
        origin = "from the cache" if seconds is None else f"solved in {seconds:.2f} s"
        click.echo(f"{name}: {finding} ({origin})")


@command("learn", "--rules my-yamb.toml")
@options.games_option(None, "How many games to learn from.  [default: a minute or two's worth]")
@options.rules
@options.seed
@click.option("--force", is_flag=True, help="Learn again, and replace the values that there are.")
@options.jobs
@options.as_json
def learn_command(as_json: bool, **settings: Any) -> None:
    """Learn the values of a rule set that is too large to solve.

    The bot `learned` plays by them. Advice, reviews and the coach use them if there is no table.
    After Ctrl-C, the same command continues.
    """
    options.print_result(yatzy_sim.learn(**settings), as_json)


@command("advise", "22555 --rolls-left 1 --card sixes=18,chance=22")
@click.argument("dice", nargs=-1, required=True, metavar="DICE|GAME_FILE")
@click.option(
    "--rolls-left",
    metavar="N",
    help="Usually 2 after the first roll, plus any saved rolls.",
)
@click.option(
    "--card",
    multiple=True,
    metavar="BOX=POINTS,...",
    help="The filled boxes, as in sixes=18,chance=22. Or what is left, as in "
    "open=ones+chance,upper=60,total=202.",
)
@click.option(
    "--opponent",
    "opponents",
    multiple=True,
    metavar="CARD",
    help="Play for the win against this card, written as for --card. May be repeated.",
)
@options.target
@options.rules
@options.as_json
def advise_command(
    dice: tuple[str, ...], card: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """Evaluate every legal move in a position.

    DICE can be typed as 22555, 2 2 5 5 5, 2,2,5,5,5 or 2-2-5-5-5, and need --rolls-left. A
    GAME_FILE that ends in mid-turn gives the whole position.
    """
    from yatzy_sim.solver.values import ESTIMATES

    moves = yatzy_sim.advise(" ".join(dice), card=",".join(card), **settings)
    if as_json:
        print_json(moves.as_dict())
        return
    click.echo("\n\n".join(map(str, moves.tables(_MOVES_SHOWN, _MOVES_EXPLAINED))))
    if moves.values == "learned":
        click.echo(f"\n{ESTIMATES}")
    if len(moves) > _MOVES_SHOWN:
        click.echo(f"\n--json lists all {len(moves)} moves.")


@command("guide", "--rules yahtzee --out my-guide")
@click.option(
    "--size",
    default=str(SHEET_SIZE),
    metavar="N",
    show_default=True,
    help="The most hold rules on the cheat sheet.",
)
@options.rules
@options.seed
@click.option("--out", metavar="DIR", help="The guide's folder.  [default: new, in results/]")
@options.jobs
@options.as_json
def guide_command(out: str | None, as_json: bool, **settings: Any) -> None:
    """Write a strategy guide for a rule set, with a cheat sheet.

    The guide is one page for a browser or a printer. The cheat sheet is also saved as a text file,
    which you can edit and play as the bot sheet:file=PATH.
    """
    with options.output_folder(out, "guide", "*.txt") as folder:
        options.print_result(yatzy_sim.guide(out=folder, **settings), as_json)


@command("play", "optimal --human Anna --web")
@click.argument("opponents", nargs=-1, metavar="[OPPONENT]...")
@click.option("--human", "people", multiple=True, metavar="NAME", help="A person. May be repeated.")
@click.option("--own-dice", is_flag=True, help="The people roll real dice, and enter them.")
@click.option("--save", metavar="FILE", help="Save the game in a new file, for `replay`.")
@click.option("--web", is_flag=True, help="Play on a page in your browser.")
@click.option("--port", metavar="N", help=f"For --web. 0 picks a free port.  [default: {_PORT}]")
@click.option("--share", is_flag=True, help="With --web, let phones on your network join.")
@click.option("--no-browser", is_flag=True, help="With --web, only print the address.")
@options.rules
@click.option("--seed", metavar="N", help="Use the dice of this seed's game 0.  [default: random]")
@options.plugins
def play_command(
    web: bool, port: str | None, no_browser: bool, share: bool, **settings: Any
) -> None:
    """Play in the terminal or a browser, with friends or bots."""
    if web:
        number = _PORT if port is None else whole_number(port, "The port", 0, 65_535)
        from yatzy_sim.play.web import serve

        serve(_offer(**settings), number, opens_browser=not no_browser, shares=share)
    if port is not None or no_browser or share:
        raise InputError("--port, --share and --no-browser need --web.")
    if settings["save"] is not None:
        check_unused(settings["save"], "--save")
    from yatzy_sim.play.session import Session
    from yatzy_sim.play.terminal import TerminalGame

    offer = _offer(**settings)
    record = offer.record(next(iter(offer.rule_sets)), offer.seats, offer.own_dice)
    with closing(Session(record, offer.bots)) as session:
        TerminalGame(session).run()


def _offer(
    opponents: tuple[str, ...],
    people: tuple[str, ...],
    own_dice: bool,
    save: str | None,
    rules: str | None,
    seed: str | None,
    plugins: tuple[str, ...],
) -> "Offer":
    """Turn the options of `play` into the rule sets, bots and seats that a game can start with."""
    from yatzy_sim.coach.game_file import UNNAMED
    from yatzy_sim.coach.game_record import Seat
    from yatzy_sim.game.rules_file import built_in_names
    from yatzy_sim.lineup.entering import enter_all
    from yatzy_sim.play.session import Offer, person

    rule_sets: dict[str, Rules] = {}
    for loaded in map(yatzy_sim.load_rules, [rules, *built_in_names()]):
        if (
            own := rule_sets.get(loaded.name)
        ) and own != loaded:  # the user's rule set has this name
            rule_sets = {
                f"{own.name} ({Path(own.source).name})": rule_sets.pop(own.name),
                **rule_sets,
            }
        rule_sets.setdefault(loaded.name, loaded)
    chosen, named = None if seed is None else seed_number(seed), enter_all(opponents, plugins)
    seats = [*map(person, people or [UNNAMED]), *(Seat(bot.name, bot.name) for bot in named)]
    bots = {bot.name: bot for bot in named}
    if any(bot.spec != bots[bot.name].spec for bot in named):
        raise InputError("Two different opponents share a name. Label them, as in old=bot.py.")
    if save:
        check_writable(Path(save).absolute().parent)
    return Offer(rule_sets, bots, seats, own_dice, chosen, Path(save) if save else None)
