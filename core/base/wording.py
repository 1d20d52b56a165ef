"""Phrases that messages share."""


def counted(count: int, noun: str) -> str:
    """Such as "1 face" or "1,200 faces"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
