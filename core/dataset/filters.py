"""The filter over attributes, tags, splits and measures, and its text form: `glasses size>=40 split!=test`."""

import math
import operator
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.dataset.attributes import BUILT_IN, NO, NUMERIC, UNSET
from faceloupe.core.dataset.splits import SPLITS
from faceloupe.core.dataset.table import FaceTable, as_number
from faceloupe.core.formats.boxes import face_box

LONGEST = 2000  # characters

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_WORD = r"""(?:"(?:[^"]|"")*"|'[^']*'|[^\s"'=<>!~,][^\s"=<>!~,]*)"""
_TERM = re.compile(
    rf"\s*(?P<not>-|not\s+)?(?P<name>{_WORD})"
    rf"(?:\s*(?P<operator>[<>!=]?=|[<>~])\s*(?P<values>{_WORD}(?:\s*,\s*{_WORD})*))?(?=\s|$)",
    re.IGNORECASE,
)


class FilterError(FaceloupeError):
    """A filter that cannot be understood."""


class Term(NamedTuple):
    """One condition. With no operator, it asks that the name be set."""

    name: str
    operator: str  # "", "=", "~" for "contains", or a comparison
    values: tuple[str, ...]  # any one of which will do
    negated: bool


@dataclass(frozen=True)
class FaceFilter:
    """Chooses faces, and with them their images. The empty filter is false, and passes everything."""

    text: str = ""
    alternatives: tuple[tuple[Term, ...], ...] = ()  # a face passes if it meets every term of any one
    defined: frozenset[str] = frozenset()  # names that it may use though no label has them yet

    @classmethod
    def parse(cls, text: str, defined: Collection[str] = ()) -> Self:
        """The filter that a text describes. Raises FilterError if there is none."""
        if len(text) > LONGEST:
            raise FilterError(f"a filter can have at most {LONGEST:,} characters")
        text = text.strip()
        alternatives: list[list[Term]] = [[]]
        for match in _matches(text):
            word = match[0].strip().casefold()
            if word == "or":
                alternatives.append([])
            elif word != "and":
                alternatives[-1].append(_term(match))
        if text and not all(alternatives):
            raise FilterError("“or” and “and” need a condition on each side")
        return cls(text, tuple(map(tuple, alternatives)) if text else (), frozenset(defined))

    def __bool__(self) -> bool:
        return bool(self.alternatives)

    def __str__(self) -> str:
        return self.text

    @property
    def own_names(self) -> set[str]:
        """The attributes and the tags that it asks about."""
        return {term.name for terms in self.alternatives for term in terms if term.name.casefold() not in BUILT_IN}

    def knowing(self, names: Collection[str]) -> Self:
        """This filter, allowed to use these names too."""
        return replace(self, defined=self.defined.union(names))

    def passes(self, table: FaceTable) -> np.ndarray:
        """Whether each row passes. Raises FilterError for a name that is neither defined nor used."""
        passed = np.full(len(table), not self)
        for terms in self.alternatives:
            tests = [_test(term, table, self._column_name(term.name, table)) for term in terms]
            passed |= np.logical_and.reduce(tests)
        return passed

    def narrow(self, labels: LabelSet) -> LabelSet:
        """The images with a face that passes. Their other faces become ignored regions, so as not to be background.

        An image without faces passes on its tags and its split.
        """
        if not self:
            return labels
        table = FaceTable(labels.images, labels.scheme)
        passed = self.passes(table)
        counts = np.bincount(table.image_of_row[passed], minlength=len(labels.images))
        images = []
        for index in np.flatnonzero(counts).tolist():
            image = labels.images[index]
            if counts[index] < len(image.faces):
                start = table.first_rows[index]
                image = _with_only(image, passed[start : start + len(image.faces)].tolist(), labels.scheme)
            images.append(image)
        return replace(labels, images=tuple(images))

    def _column_name(self, name: str, table: FaceTable) -> str:
        """The column that a name means, whatever its case."""
        if name.casefold() in BUILT_IN:
            return name.casefold()
        if name in table.names:
            return name
        names = [*sorted(table.names), *sorted(self.defined - table.names)]
        for candidate in names:
            if candidate.casefold() == name.casefold():
                return candidate
        raise FilterError(f"no attribute or tag is named “{name}”; there are {', '.join([*names[:20], *BUILT_IN])}")


def quoted(word: str) -> str:
    """A name or a value as a filter must spell it."""
    if re.fullmatch(r"\w[\w./-]*", word) and word.casefold() not in ("or", "and", "not"):
        return word
    return '"' + word.replace('"', '""') + '"'


def _unquoted(word: str) -> str:
    if word.startswith('"'):
        return word[1:-1].replace('""', '"')
    return word[1:-1] if word.startswith("'") else word


def _matches(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while position < len(text):
        match = _TERM.match(text, position)
        if not match:
            rest = text[position:].strip()[:40]
            raise FilterError(f"cannot read the filter at “{rest}”; write it like: glasses size>=40 split!=test")
        yield match
        position = match.end()


def _term(match: re.Match[str]) -> Term:
    name = _unquoted(match["name"])
    sign = match["operator"] or ""
    values = tuple(_unquoted(word).casefold() for word in re.findall(_WORD, match["values"] or ""))
    negated = bool(match["not"]) != (sign == "!=")
    if sign in ("!=", "=="):
        sign = "="
    if sign in _COMPARISONS and len(values) > 1:
        raise FilterError(f"“{match[0].strip()}” needs one number, with a point for decimals")
    needs_numbers = sign in _COMPARISONS or name.casefold() in NUMERIC
    if needs_numbers and (sign == "~" or any(math.isnan(as_number(value)) for value in values)):
        raise FilterError(f"“{match[0].strip()}” needs a number, as in {quoted(name)}>20")
    if name.casefold() == "split" and sign == "=" and not set(values) <= {*SPLITS, ""}:
        raise FilterError(f"“{match[0].strip()}”: a split is train, validation or test")
    return Term(name, sign, values, negated)


def _test(term: Term, table: FaceTable, name: str) -> np.ndarray:
    if term.operator in _COMPARISONS:
        met = _COMPARISONS[term.operator](table.numbers(name), float(term.values[0]))
    elif name in NUMERIC and term.operator:
        met = np.isin(table.numbers(name).round(), [float(value) for value in term.values])
    elif name in NUMERIC:
        met = table.numbers(name) > 0
    else:
        met = table.text(name).where(lambda value: _text_meets(term, name, value.casefold()))
    return met != term.negated


def _text_meets(term: Term, name: str, value: str) -> bool:
    if not term.operator:
        return bool(value) if name in ("track", "comment", "folder") else value not in UNSET
    if term.operator == "~":
        return any(map(value.__contains__, term.values))
    if name == "folder":
        return any(f"{value}/".startswith(f"{wanted.rstrip('/')}/") for wanted in term.values)
    if name == "file":  # A video's name stands for all its frames.
        return value in term.values or split_name(value)[0] in term.values
    # One key sets a flag and clears it, so a flag that is not set says no.
    return value in term.values or (not value and NO in term.values)


def _with_only(image: LabelledImage, passed: list[bool], scheme: Scheme) -> LabelledImage:
    kept = tuple(face for face, passes in zip(image.faces, passed, strict=True) if passes)
    others = (_region(face, scheme) for face, passes in zip(image.faces, passed, strict=True) if not passes)
    return replace(image, faces=kept, ignored=(*image.ignored, *others))


def _region(face: Face, scheme: Scheme) -> Box:
    return face.box or face_box(face.points, scheme)
