"""Refreshing at the times of a cron expression, read as cron itself reads it."""

import gc
import re
import time
from collections.abc import Iterator
from datetime import datetime

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger

from medkg.database.connection import Database
from medkg.errors import InputError, LockedError
from medkg.jobs.refresh import RefreshOptions, refresh
from medkg.progress import Progress
from medkg.results import RefreshReport

_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun")
_NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}


def refresh_on(
    database: Database, cron: str, space: str | None, options: RefreshOptions, progress: Progress
) -> Iterator[RefreshReport]:
    trigger = cron_trigger(cron)
    while True:
        _wait_for(trigger, progress)
        try:
            report = refresh(database, space, options, progress)
        except Exception as error:  # whatever ended this run, the next must start
            outcome = "locked" if isinstance(error, LockedError) else "failed"
            report = RefreshReport(outcome, [], str(error) or type(error).__name__)
        gc.collect()  # or a run's tensors could stay in memory until the next
        yield report


def cron_trigger(expression: str) -> BaseTrigger:
    """In local time.

    APScheduler counts weekdays from Monday, and wants both a day and a weekday to match. Cron
    counts from Sunday, and takes either.
    """
    try:
        fields = _NAMED.get(expression.strip(), expression).lower().split()
        if len(fields) != 5:
            raise ValueError("it takes five fields: minute, hour, day, month and weekday")
        minute, hour, day, month, weekday = fields
        weekdays = ",".join(name for part in weekday.split(",") for name in _weekdays(part))
        either = not day.startswith("*") and not weekday.startswith("*")
        pairs = [(day, "*"), ("*", weekdays)] if either else [(day, weekdays)]
        trigger = OrTrigger(
            [
                CronTrigger(month=month, day=d, day_of_week=w, hour=hour, minute=minute)
                for d, w in pairs
            ]
        )
        if trigger.get_next_fire_time(None, datetime.now().astimezone()) is None:
            raise ValueError("that day never comes")
    except ValueError as error:
        raise InputError(f"{expression!r} is not a usable cron expression: {error}") from error
    return trigger


def _weekdays(part: str) -> tuple[str, ...]:
    numbered = re.sub("|".join(_DAYS), lambda name: str(_DAYS.index(name[0])), part)
    match = re.fullmatch(r"([0-7])(?:-([0-7]))?(?:/([1-7]))?", numbered.replace("*", "0-6"))
    if not match:
        raise ValueError(f"{part!r} names no weekdays")
    first, last = int(match[1]), int(match[2] or match[1])
    if days := _DAYS[first : (last or 7 * bool(first)) + 1 : int(match[3] or 1)]:
        return days
    raise ValueError(f"{part!r} names no weekdays")


def _wait_for(trigger: BaseTrigger, progress: Progress) -> None:
    """Sleep until it next fires. Times that passed during a run are skipped, not made up."""
    due = trigger.get_next_fire_time(None, datetime.now().astimezone())
    progress(f"The next refresh is at {due:%Y-%m-%d %H:%M %Z}")
    # In short sleeps, so that a suspended machine or a changed clock does not delay it.
    while (left := due.timestamp() - time.time()) > 0:
        time.sleep(min(left, 30))
