"""A folder's scheme and its attribute definitions, as rows. Of two versions of one, the later counts."""

from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.labels.rows import Row, Table

SCHEME = "scheme"
ATTRIBUTES = "attributes"
UNDEFINED = b"null"

_INHERITED = "inherited "  # before the key of one that was made in another folder, and yields to a folder's own


class Definitions(NamedTuple):
    """The JSON of each definition."""

    scheme_json: bytes = UNDEFINED
    attributes_json: bytes = UNDEFINED

    @classmethod
    def of(cls, table: Table) -> "Definitions":
        """The definitions that count among these rows."""
        rows = _latest(table, SCHEME), _latest(table, ATTRIBUTES)
        return cls(*(bytes(row.value) if row else UNDEFINED for row in rows))

    def scheme(self) -> Scheme:
        """The scheme, which is the five points until another is chosen."""
        document = msgspec.json.decode(self.scheme_json)
        return Scheme.from_json(document) if document else FIVE_POINTS

    def attributes(self) -> Any:
        """The attribute definitions as JSON values; None if there are none."""
        return msgspec.json.decode(self.attributes_json)


def as_inherited(table: Table) -> Table:
    """The definitions that count among these rows, as another folder keeps them."""
    rows = {_INHERITED + key: _latest(table, key) for key in (SCHEME, ATTRIBUTES)}
    return {key: (replace(row, file=key),) for key, row in rows.items() if row}


def _latest(table: Table, key: str) -> Row | None:
    rows = table.get(key) or table.get(_INHERITED + key)
    return rows[0] if rows else None
