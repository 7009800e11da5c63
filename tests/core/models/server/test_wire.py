import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from emorag.core.models.server import wire
from emorag.core.models.server.complaint import read_complaint

KEYS = st.sampled_from(["error", "message", "code", "type", "metadata", "raw", "param", "input"])
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["my secret words", "hunter_two", "{", "[1]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(st.lists(st.text(max_size=9)), st.integers(1, 40), st.sampled_from(["\n", "\r\n"]))
def test_a_stream_reads_the_same_however_it_is_cut_up(pieces, size, newline):
    events = [
        json.dumps({"choices": [{"delta": {"content": p}}]}, ensure_ascii=False) for p in pieces
    ]
    stream = "".join(f": ping{newline}data: {e}{newline * 2}" for e in [*events, "[DONE]"])

    async def chunks():
        for at in range(0, len(stream), size):
            yield stream[at : at + size]

    received = wire.Received()
    # Nothing in it waits, so one step runs it to its end.
    with suppress(StopIteration):
        wire.read(chunks(), received, lambda: False).send(None)
    assert (received.content, received.complete) == ("".join(pieces), True)


@given(JSON, st.booleans())
def test_no_error_puts_free_text_or_the_key_in_the_log(body, as_text):
    summary = read_complaint(400, json.dumps(body) if as_text else body, "hunter_two").summary
    assert summary.startswith("400")
    assert "secret" not in summary
    assert "hunter" not in summary
