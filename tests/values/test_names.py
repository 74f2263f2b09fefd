import re
import time
from enum import StrEnum
from types import SimpleNamespace

import pytest
from support.pure import says

from earmark.values import names


class Word(StrEnum):
    ORDER = "order"


@pytest.mark.parametrize(
    ("given", "id"),
    [
        ("a", "a"),
        ("Zoë's order / 7", "Zoë's order / 7"),
        ("😀" * 145 + "é" * 110, "😀" * 145 + "é" * 110),
        (2**63 - 1, "9223372036854775807"),
        (Word.ORDER, "order"),
    ],
    ids=["short", "spaces", "longest", "integer", "enum"],
)
def test_ids(given, id):
    assert repr(names.check_id(given)) == repr(id)


@pytest.mark.parametrize("name", [" a", "a ", "a\0", "a\nb", "a\u202eb", "\ud800", "a\xa0b"])
def test_an_id_is_printable(name):
    with says(f"{name!r} has an unprintable character, or a space at one end. Remove it."):
        names.check_id(name)


@pytest.mark.parametrize("name", [None, True, 1.0, b"a", 2**63, -(2**63)])
def test_an_id_or_a_version_is_text_or_a_64_bit_integer(name):
    with says(f"{name!r} is not an id or a name. Give text."):
        names.check_id(name)
    with says(f"{name!r} is neither a 64-bit integer nor text. Give one."):
        names.check_version(name)


def test_an_id_has_1_to_255_characters():
    with says("'' must have 1 to 255 characters."):
        names.check_version("")
    with says(f"'{'a' * 76}... must have 1 to 255 characters."):
        names.check_id("a" * 256)
    with says(f"'{'😀' * 76}... has more than 800 bytes. Shorten it."):
        names.check_id("😀" * 200 + "a")


def test_a_version_keeps_its_type():
    versions = [2**63 - 1, -1, "7"]
    assert [names.check_version(version) for version in versions] == versions


@pytest.mark.parametrize(
    "path", ["a", "a/.../b c", "/".join("a" * 16), "a" * 249 + "/" + "é" * 125], ids=len
)
def test_paths(path):
    assert names.check_path(path) == path


@pytest.mark.parametrize("path", ["", "/a", "a/", "a//b", "a/./b", "a/.."])
def test_a_path_has_no_empty_or_relative_segment(path):
    how = "Write it as 'acme/support/ticket-42'."
    with says(f"The path '{path}' has an empty, '.' or '..' segment. {how}"):
        names.check_path(path)


def test_a_path_has_16_segments_and_500_bytes():
    why = "is too long. The most is 16 segments and 500 bytes."
    with says(f"The path '{'a/' * 16}a' {why}"):
        names.check_path("a/" * 16 + "a")
    with says(f"The path '{'a' * 76}... {why}"):
        names.check_path("a" * 250 + "/" + "é" * 125)
    with says(f"The path '{'a' * 76}... {why}"):
        names.check_path("a" * 250 + "/" + "b" * 250)


def test_each_segment_is_an_id():
    with says("'\\ud800' has an unprintable character, or a space at one end. Remove it."):
        names.check_path("a/\ud800")


@pytest.mark.parametrize("name", ["", ".a", "a:b", "a/b", "a\n", "é"])
def test_a_sources_name_fits_a_url(name):
    assert [names.check_source(n) for n in ("a", "Git-hub_2.x", "9" * 100)][1] == "Git-hub_2.x"
    how = "Use up to 100 letters, digits, '.', '_' or '-'."
    with says(f"{name!r} is not a source's name. {how}"):
        names.check_source(name)


@pytest.mark.parametrize("name", ["", "whsec_abc", "9A", "A" * 201], ids=len)
def test_a_variables_name_is_never_repeated(name):
    assert names.check_variable("HOOK_2") == "HOOK_2"
    with says(
        "Give the name of an environment variable, in capitals, such as GITHUB_WEBHOOK_SECRET. "
        "The secret itself is never stored."
    ):
        names.check_variable(name)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("é\n\0\ud800", "é\n\\x00\\ud800"),
        ("a" * 2000, "a" * 2000),
        ("a" * 2001, "a" * 1997 + "..."),
        ("\0" * 501, "\\x00" * 499 + "\\..."),
    ],
    ids=len,
)
def test_free_text_is_cut_and_escaped(text, kept):
    assert names.clip(text) == kept


def test_a_path_is_a_tree():
    assert [names.root_of(path) for path in ("a", "a/b/c")] == ["a", "a"]
    assert names.lineage("a/b/c") == ("a", "a/b", "a/b/c")
    paths = ["a/b", "a/b/c", "a/bc", "a"]
    assert [path for path in paths if names.is_under(path, "a/b")] == ["a/b", "a/b/c"]


def test_a_new_id_starts_with_the_millisecond(monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: 0x19CAE7C5A00 * 1_000_000)
    ids = {names.new_id("q"), names.new_id("q")}
    assert len(ids) == 2
    assert all(re.fullmatch("q_19cae7c5a00[0-9a-f]{12}", id) for id in ids)


def test_an_omitted_field_stays_and_none_clears():
    blank = SimpleNamespace(a=1, b=2, c=3)
    assert names.given(blank, a=names.KEEP, b=None, c=0) == {"b": 2, "c": 0}
