"""Sets of games, as sorted lists of ranges that do not overlap."""

from collections.abc import Iterable


def joined(ranges: Iterable[range]) -> list[range]:
    result: list[range] = []
    for games in sorted(filter(None, ranges), key=lambda games: games.start):
        if result and games.start <= result[-1].stop:
            result[-1] = range(result[-1].start, max(result[-1].stop, games.stop))
        else:
            result.append(games)
    return result


def gaps(ranges: Iterable[range], games: int) -> list[range]:
    """What `ranges` leave out of the first `games` games."""
    edges = [
        0,
        *(min(edge, games) for have in joined(ranges) for edge in (have.start, have.stop)),
        games,
    ]
    return list(filter(None, map(range, edges[::2], edges[1::2])))


def shared(sets: Iterable[Iterable[range]], games: int) -> list[range]:
    """Which of the first `games` games are in every set."""
    return gaps((gap for ranges in sets for gap in gaps(ranges, games)), games)


def ranges_text(ranges: list[range]) -> str:
    shown = [
        f"{games[0]:,} to {games[-1]:,}" if len(games) > 1 else f"{games[0]:,}"
        for games in ranges[:3]
    ]
    return ", ".join(shown) + (" and more" if ranges[3:] else "")
