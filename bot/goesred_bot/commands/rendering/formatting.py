"""Formats dates and counts. Dates are in UTC."""

from datetime import UTC, date, datetime


def convert_to_date(timestamp: int) -> date:
    return datetime.fromtimestamp(timestamp, UTC).date()


def format_date(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def format_timestamp(timestamp: int) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat()


def format_repository_count(count: int) -> str:
    return f"{count:,} {'repository' if count == 1 else 'repositories'}"
