"""Where the `yatzy-sim` command and `python -m yatzy_sim` start."""

import os
import signal


def main() -> None:
    # Until the commands are imported there is nothing to tidy up, and no traceback is wanted.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, frame: os._exit(128 + signal.SIGINT))
    from yatzy_sim.cli.main import run

    run()


if __name__ == "__main__":
    main()
