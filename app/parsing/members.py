"""A JSON object, checked for syntax and cut into its members. Their values stay bytes."""

import codecs
import re
from collections.abc import Collection
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Raw

from solver.files.messages import quoted
from solver.problem import BadInput

T = TypeVar("T")
Members = dict[str, Raw]

NULL = Raw(b"null")
NOT_FINITE = {b"NaN": b"1e999", b"Infinity": b"1e999"}
UP_TO_NOT_FINITE = re.compile(rb'((?:[^"NI]++|"(?:[^"\\]++|\\.)*+"?)*+)(NaN|Infinity|.?)')  # outside strings
MOST_NOT_FINITE = 1_000_000  # a body with more is refused for its syntax, which is quicker
SINGLE_VALUE = msgspec.json.Decoder(bool | int | float | str | None)


class Key(str):
    """A type of our own, so that msgspec calls back for each key."""


KEYED = dict[Key, Raw]


def split_body(body: bytes, known: Collection[str]) -> Members:
    body = body.removeprefix(codecs.BOM_UTF8)
    try:
        return split_object(body, known, "the body")
    except BadInput:
        if b"NaN" not in body and b"Infinity" not in body:
            raise
    # Python writes these two words, which are not JSON. As a number out of range, each is refused by field and index.
    body = UP_TO_NOT_FINITE.sub(lambda found: found[1] + NOT_FINITE.get(found[2], found[2]), body, MOST_NOT_FINITE)
    return split_object(body, known, "the body")


def split_object(text: bytes | Raw, known: Collection[str], field: str) -> Members:
    """The members of an object. An unknown or repeated key is refused as soon as it is met."""
    seen: set[str] = set()

    def admit(_: type, key: str) -> Key:
        if key not in known:
            raise BadInput(f"unknown field {quoted(key)}; the fields are {', '.join(known)}")
        if key in seen:
            raise BadInput(f"the field {key} is given twice")
        seen.add(key)
        return Key(key)

    return dict(decode(text, msgspec.json.Decoder(KEYED, dec_hook=admit), field))


def split_list(raw: Raw, most: int, field: str) -> list[Raw]:
    """The items of a list. One that is too long is refused as soon as it passes `most`."""
    return [item for item in msgspec.structs.astuple(decode(raw, _short_list(most), field)) if item is not None]


@cache
def _short_list(most: int) -> msgspec.json.Decoder[msgspec.Struct]:
    """msgspec checks the length of a list only once it has built it all, but stops at the last field of a struct."""
    items = [(f"item{k}", Raw, None) for k in range(most)]
    return msgspec.json.Decoder(msgspec.defstruct("ShortList", items, array_like=True, forbid_unknown_fields=True))


def decode_values(members: Members, fields: Collection[str]) -> dict[str, Any]:
    """Those of `fields` that are given. Each must be a single value."""
    return {field: decode(raw, SINGLE_VALUE, field) for field, raw in members.items() if field in fields}


def decode(text: bytes | Raw, decoder: msgspec.json.Decoder[T], field: str) -> T:
    try:
        return decoder.decode(text)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).rpartition(" - at `")
        index = re.findall(r"\[\d+\]", place) if cause else []
        cause = (cause or place).replace("`bool | int | float | str | null`", "a single value")
        raise BadInput(f"{field}{''.join(index)}: {cause[:400]}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        cause = str(error).removeprefix("JSON is malformed: ")
        raise BadInput(f"{field} is not valid JSON in UTF-8: {cause}") from None
    except RecursionError:
        raise BadInput(f"{field} is nested too deeply") from None
