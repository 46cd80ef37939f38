"""Refreshes at the times of a cron expression."""

import gc
import re
import time
from collections.abc import Iterator
from datetime import datetime

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone

from medkg.database.connection import Database
from medkg.errors import InputError, LockedError
from medkg.progress import Progress
from medkg.results import RefreshReport
from medkg.spaces.refresh.job import refresh
from medkg.spaces.refresh.options import RefreshOptions
from medkg.vqa.model_file import upgrade_models

_NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def refresh_on(
    database: Database, cron: str, space: str | None, options: RefreshOptions, progress: Progress
) -> Iterator[RefreshReport]:
    """Wait for each of the times in turn, refresh, and yield the report. It never ends."""
    while True:
        _wait_until(next_time(cron, datetime.now(get_localzone())), progress)
        try:
            upgrade_models(database)
            report = refresh(database, space, options, progress)
        except Exception as error:  # whatever ended this run, the next must start
            outcome = "locked" if isinstance(error, LockedError) else "failed"
            report = RefreshReport(outcome, [], str(error) or type(error).__name__)
        gc.collect()  # or a run's tensors could stay in memory until the next
        yield report


def next_time(expression: str, now: datetime) -> datetime:
    """Return the first time after `now`. Times that passed during a run are not made up."""
    fields = _NAMED.get(expression.strip().lower(), expression).split()
    try:
        if len(fields) != 5:
            raise CronSimError("it takes five fields: minute, hour, day, month and weekday")
        # Sunday is both 0 and 7, and ends a range only as 7.
        fields[4] = re.sub(r"(?i)(?<!\b0)(?<!sun)-(0|sun)\b", "-7", fields[4])
        if due := next(CronSim(" ".join(fields), now), None):
            return due
        raise CronSimError("that day never comes")
    except CronSimError as error:
        raise InputError(f"{expression!r} is not a usable cron expression: {error}") from error


def _wait_until(due: datetime, progress: Progress) -> None:
    progress(f"The next refresh is at {due:%Y-%m-%d %H:%M %Z}")
    # In short sleeps, so that a suspended machine or a changed clock does not delay it.
    while (left := due.timestamp() - time.time()) > 0:
        time.sleep(min(left, 30))
