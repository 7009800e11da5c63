import pytest

from emorag.core.conversation.reply.aloud import MOST_CHARACTERS, spoken_words


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("*lights a pipe* Good evening. *nods*", "Good evening."),
        ("I *never* did, *sighs* truly.", "I never did, truly."),
        ('"Come in," she said, rising. "Sit."', "Come in, Sit."),
        ('He called it "fate", and I let him go on.', 'He called it "fate", and I let him go on.'),
        ("**Look** at https://example.com now 🦉", "Look at now"),
        ("*walks away without a word", ""),
        ("...", ""),
    ],
)
def test_only_speech_is_read_out(reply, said):
    assert spoken_words(reply) == said


def test_a_long_reply_is_cut_to_what_servers_take():
    said = spoken_words("It goes on and on. " * 500)
    assert MOST_CHARACTERS / 2 < len(said) <= MOST_CHARACTERS and said.endswith("on.")
