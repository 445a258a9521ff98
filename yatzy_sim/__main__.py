"""`python -m yatzy_sim`"""

from yatzy_sim.cli.main import main

main()
