import ast
import sys
from importlib import import_module
from pathlib import Path

from yatzy_sim.support.jit import KERNEL_SOURCES


def test_the_cache_is_keyed_on_every_module_that_a_kernel_imports():
    imported = {
        Path(import_module(node.module).__file__)
        for path in KERNEL_SOURCES
        if path.name.endswith("kernels.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("yatzy_sim")
    }
    assert Path(sys.modules["yatzy_sim.game.limits"].__file__) in imported <= set(KERNEL_SOURCES)
