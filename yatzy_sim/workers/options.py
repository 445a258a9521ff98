"""The options that say how a command runs its jobs. They are checked before any slow import."""

from dataclasses import dataclass

from yatzy_sim.support.numbers import DEFAULT_TIMEOUT, job_count, time_limit


@dataclass(frozen=True)
class JobOptions:
    """The cores, the time limit of one call to a bot, and the Dask scheduler, if there is one."""

    jobs: int | None = None
    timeout: float = DEFAULT_TIMEOUT
    scheduler: str | None = None
    quiet: bool = False  # true to throw away what the bots print

    def __post_init__(self) -> None:
        time_limit(self.timeout)
        if self.jobs is not None:
            job_count(self.jobs)
