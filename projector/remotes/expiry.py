"""The warning that a token is about to expire."""

from datetime import UTC, datetime, timedelta

from projector.plumbing.wording import moment

NOTICE = timedelta(days=7)


def expiry_warning(expiry: datetime | None) -> str | None:
    if expiry is None or expiry - datetime.now(UTC) > NOTICE:
        return None
    return f"The token expires at {moment(expiry)}. Make a new one, and run `journal login`."
