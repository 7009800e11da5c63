import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emorag.core.errors import InputError
from emorag.core.importing.formats.prose import passages
from emorag.core.importing.formats.recognise import read_upload
from tests.support.steps import is_linear

SENTENCE = "Mr. Lane walked down to the hives before the rain came. "


def texts(text, speaker=None):
    return [memory.text for memory in read_upload(text.encode(), "book", speaker).memories]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["bee ", "It hums. ", "x", "蜂", "好。", "end.\n"]), st.integers(1, 400)
        ),
        min_size=1,
        max_size=12,
    )
)
def test_passages_lose_nothing_and_are_bounded(runs):
    chapter = "".join(piece * count for piece, count in runs).strip()
    cut = list(passages(chapter))
    assert "".join("".join(cut).split()) == "".join(chapter.split())
    assert max(map(len, cut)) <= 900
    assert len(cut) == 1 or min(map(len, cut)) >= (398 if chapter.isascii() else 128)


def test_cuts_fall_at_sentence_ends_and_wrapping_changes_nothing():
    cut = texts(SENTENCE * 60)
    assert all(text.startswith("Mr. Lane") and text.endswith("came.") for text in cut)
    assert texts(textwrap.fill(SENTENCE * 60, 70).replace("\n", "\r\n")) == cut


def test_chinese_passages_are_shorter_and_joined_without_spaces():
    story = "小梅在下雨之前走到了蜂箱旁边。" * 80
    cut = texts(textwrap.fill(story, 37))
    assert "".join(cut) == story
    assert all(130 <= len(text) <= 300 and text.endswith("。") for text in cut)


def test_a_gutenberg_book_keeps_only_its_chapters():
    book = (
        "Licence.\n*** START OF THE PROJECT GUTENBERG EBOOK BEES ***\n\nProduced by Sam\n\n"
        "Contents\n\n CHAPTER I. Spring\n CHAPTER II. Winter\n\n"
        "CHAPTER I. Spring\n\nThe bees\nwoke.\n\nCHAPTER II. Winter\n\nThey slept.\n\n"
        "*** END OF THE PROJECT GUTENBERG EBOOK BEES ***\nMore licence."
    )
    assert texts(book) == ["CHAPTER I. Spring\nThe bees woke.", "CHAPTER II. Winter\nThey slept."]


def test_markdown_is_tidied():
    text = "---\ntitle: Bees\n---\n# Spring\n\n> A **bold** [bee](b.html) in _my_ hive_box, 2 * 3."
    assert texts(text) == ["Spring\nA bold bee in my hive_box, 2 * 3."]


def test_a_speaker_keeps_the_passages_about_them():
    text = (
        "# One\n\nIvy woke.\n\n# Two\n\nMiss Gray left the planet.\n\n# Three\n\nLane's bees slept."
    )
    assert texts(text, "Miss Ivy Lane") == ["One\nIvy woke.", "Three\nLane's bees slept."]
    with pytest.raises(InputError, match="mentions 'Zed'"):
        texts(text, "Zed")


@pytest.mark.parametrize("piece", [SENTENCE, "x", "蜂", "a *b [c <!-- ", "a\n", " ", "."])
def test_work_is_linear_in_one_giant_paragraph(piece):
    assert is_linear(lambda text: texts(f"It began {text} and ended."), piece, flood=200_000)
