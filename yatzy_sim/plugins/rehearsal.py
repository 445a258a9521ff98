"""Importing a plugin in a spare process first, in case that hangs or ends the process."""

import ast
import pickle
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.plugins.sources import PluginFile
from yatzy_sim.support.processes import how_it_ended, kill_child, start_child


def rehearse(plugin: PluginFile, timeout: float) -> None:
    """An ordinary exception passes, to be reported by the real import."""
    if not any(_runs_anything(source) for source in plugin.sources.values()):
        return
    with start_child(__name__, quiet=True) as child:
        assert child.stdout
        try:
            child.stdout.read(1)  # it has started, so the clock can
            if child.communicate(pickle.dumps(plugin), min(timeout, 1e6))[0]:
                return
            verb, cause = how_it_ended(child.returncode)
            problem = f"importing it {verb} the process ({cause})"
        except subprocess.TimeoutExpired:
            problem = (
                f"importing it took more than {timeout:g} s. If it needs longer, raise --timeout"
            )
        finally:
            kill_child(child)
    raise StrategyError(f"{plugin.folder / plugin.file} cannot be loaded: {problem}.")


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    replies.write(b"!")
    replies.flush()
    with suppress(StrategyError):
        pickle.load(requests).module()
    replies.write(b"!")
    replies.flush()


def _runs_anything(source: bytes) -> bool:
    """Most plugins only import and define things, and are spared the extra process."""
    return any(
        isinstance(node, ast.Call | ast.While | ast.For) for node in _at_import(ast.parse(source))
    )


def _at_import(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    for child in ast.iter_child_nodes(node):
        if not (is_function and isinstance(child, ast.stmt)):
            yield from _at_import(child)
