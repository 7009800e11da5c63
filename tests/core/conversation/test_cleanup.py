import pytest

from emorag.core.conversation.cleanup import clean_reply


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("Holmes: Sit down.", "Sit down."),
        ("**Sherlock Holmes:** *nods* Sit.", "*nods* Sit."),
        ("**Holmes**: Sit.", "Sit."),
        ("holmes：坐下。", "坐下。"),
        ("Sit down.\nMara: I nod.\nHolmes: Good.", "Sit down."),
        ("Sit down. Mara: I nod.", "Sit down."),
        ("Sit down.\n\n**Mara:** I nod.", "Sit down."),
        ("坐下。Mara：好。", "坐下。"),
        ("Mara: Hello?\nHolmes: Sit down.", "Sit down."),
        ("Mara: I nod.", ""),
        ("You feel cold.\nNote: the window is open.", "You feel cold.\nNote: the window is open."),
        ("I ask you, Mara: why?", "I ask you, Mara: why?"),
        ("Holmes is my name.", "Holmes is my name."),
    ],
)
def test_only_the_characters_own_line_is_kept(raw, clean):
    assert clean_reply(raw, ["Sherlock Holmes", "Holmes"], ["Mara", "a(b"]) == clean


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("It was the groom. He had the key and th", "It was the groom."),
        ("*He rises and paces. Then he tur", "*He rises and paces.*"),
        ("俺老孙来也！你这妖", "俺老孙来也！"),
    ],
)
def test_a_reply_cut_by_the_token_limit_ends_at_a_sentence(raw, clean):
    assert clean_reply(raw, ["Holmes"], [], truncated=True) == clean
