"""JSON that some parser, database or terminal chokes on, and what Earmark says of each."""

from hypothesis import strategies as st

REFUSED = {
    "a lone surrogate": (rb'"\ud83d"', "lone surrogate"),
    "a lone surrogate in a key": (rb'{"\udc00": 1}', "lone surrogate"),
    "a raw NUL": (b'"\x00"', "Not valid JSON"),
    "a huge integer": (b"9" * 5000, "400 digits"),
    "a huge exponent": (b"1e999999999", "400 digits"),
    "NaN": (b"NaN", "not JSON"),
    "a repeated key": (b'{"a": 1, "a": 2}', "'a' twice"),
    "nesting": (b"[" * 65 + b"]" * 65, "64 levels"),
    "endless nesting": (b"[" * 200_000, "64 levels"),
    "Latin-1": (b'"caf\xe9"', "not UTF-8"),
}
KEPT = (
    rb'{"nul": "a\u0000b", "big": 123456789012345678901234567890, "exact": 0.1000000000000000001}'
)

any_text = st.text(st.characters(exclude_categories=()), max_size=12)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=6,
)
