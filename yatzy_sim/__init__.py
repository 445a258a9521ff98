"""Write Yatzy bots, play them through millions of seeded games, and learn why they lose.

The names in `__all__` are the public API, and are listed in `__init__.pyi`. Each is imported when
it is first used, so that a command or a bot pays only for the libraries that it needs.
"""

from pathlib import Path

import lazy_loader

from yatzy_sim.support.version import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# In a checkout, strategies/ is next to the package. This makes it `yatzy_sim.strategies` there too.
if not Path(__file__).with_name("strategies").is_dir():
    __path__.append(str(Path(__file__).parents[1]))
