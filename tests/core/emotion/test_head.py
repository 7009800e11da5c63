import asyncio

import numpy as np
import pytest

from emorag.bot.app import embedder_named
from emorag.core.emotion.features import MAX_CHARACTERS, buckets
from emorag.core.emotion.head import EMBEDDER, EmotionHead
from emorag.core.emotion.vector import EMOTIONS, HIGHEST, LOWEST, NOTICEABLE
from training import roleplay, scenes
from training.check import check_set, role_play
from training.corpora import wording


@pytest.fixture(scope="module")
def head():
    return EmotionHead.load()


@pytest.fixture(scope="module")
def embed():
    """The 8-bit encoder that ships."""
    return lambda texts: asyncio.run(embedder_named(EMBEDDER).embed(texts))


@pytest.fixture(scope="module")
def taught():
    return {wording(line.text) for part in roleplay.families() + scenes.folds() for line in part}


@pytest.fixture(scope="module")
def rate(head, embed, taught):
    def rate(text):
        assert wording(text) not in taught, "a line from training proves nothing"
        return dict(zip(EMOTIONS, head.scores([text], embed([text]))[0], strict=True))

    return rate


@pytest.mark.parametrize(
    "text",
    [
        "The train leaves at nine.",
        "What colour do I like?",
        "When did she go to the support group?",
        "Which school did your cousin attend?",
        "*puts the plate on the counter*",
        "火车九点出发",
        "El tren sale a las nueve.",
        "Qual é o nome da sua rua?",
    ],
)
def test_flat_text_is_flat(rate, text):
    assert max(rate(text).values()) < 2


@pytest.mark.parametrize(
    ("emotion", "text"),
    [
        ("joy", "I'm so happy, this is the best day ever!"),
        ("acceptance", "I trust you completely, with my life."),
        ("fear", "I'm terrified, please don't let it get me!"),
        ("surprise", "What?! No way, I can't believe it!"),
        ("sadness", "I'm heartbroken, I have cried all night."),
        ("disgust", "That's absolutely disgusting, I want to puke."),
        ("anger", "I am furious with you, damn it!"),
        ("anticipation", "I can't wait for the trip tomorrow!"),
        ("joy", "我今天真是太开心了！"),
        ("fear", "¡Tengo muchísimo miedo!"),
        ("sadness", "Estou muito triste, não consigo parar de chorar."),
        ("anger", "Ich bin so wütend auf dich!"),
    ],
)
def test_a_strong_feeling_is_dominant_and_high(rate, emotion, text):
    scores = rate(text)
    assert max(scores, key=scores.get) == emotion
    assert scores[emotion] >= 7


@pytest.mark.parametrize(
    ("emotion", "text"),
    [
        ("anger", "*slams the door*"),
        ("fear", "*trembles*"),
        ("sadness", "*bursts into tears*"),
        ("joy", "*beams and claps*"),
        ("sadness", "my train is at nine 😭"),
        ("anger", "my train is at nine 😡"),
    ],
)
def test_actions_and_emoji_carry_feeling(rate, emotion, text):
    scores = rate(text)
    assert max(scores, key=scores.get) == emotion
    assert scores[emotion] >= NOTICEABLE


@pytest.mark.parametrize(
    ("emotion", "mild", "strong"),
    [
        ("anger", "That's slightly annoying.", "I am furious with you, damn it!"),
        ("fear", "I'm a little uneasy about the exam.", "I'm terrified, it will kill me!"),
        ("joy", "That was pleasant enough.", "I'm overjoyed, this is fantastic!"),
        ("sadness", "有一点遗憾。", "我伤心极了，哭了一整夜。"),
    ],
)
def test_mild_scores_below_strong(rate, emotion, mild, strong):
    assert rate(mild)[emotion] + 1.5 < rate(strong)[emotion]


@pytest.mark.parametrize(
    ("emotion", "plain", "negated"),
    [
        ("joy", "I am happy", "I am not happy"),
        ("fear", "I'm afraid", "I'm not afraid"),
        ("acceptance", "I trust you", "I don't trust you"),
        ("joy", "我很开心", "我不开心"),
        ("anger", "Estoy enojada", "No estoy enojada"),
    ],
)
def test_negation_removes_the_feeling(rate, emotion, plain, negated):
    assert rate(negated)[emotion] < NOTICEABLE < rate(plain)[emotion] - 1.5


@pytest.mark.parametrize(
    "text",
    [
        "what's in the stew?",
        "what's in the crate?",
        "How much do you want for the lantern?",
        "*sets down a mug* The coach leaves at dawn, and the fare is four coppers.",
        "Что в этом котле?",
        "Was ist in der Suppe?",
    ],
)
def test_tavern_talk_is_flat(rate, text):
    assert max(rate(text).values()) < NOTICEABLE


@pytest.mark.parametrize(
    "text",
    [
        "I forgive you. I was angry for so long, but it's over now.",
        "I hated you for what you did, but I forgive you now.",
        "*takes your hand* The grudge is gone. We are friends again.",
        "Don't be scared, I won't let anyone hurt you.",
        "I baked these for you. Take them for the road.",
        "Я больше не сержусь, я тебя простила.",
        "我不再恨你了，我原谅你。",
    ],
)
def test_forgiveness_and_care_are_warm_and_not_hostile(rate, text):
    scores = rate(text)
    assert max(scores["anger"], scores["disgust"]) < NOTICEABLE <= scores["acceptance"]


@pytest.mark.parametrize(
    "text",
    [
        "I'm sorry I was so rude to you this morning.",
        "*laughs* You silly fool, come here.",
        "haha you're such a goblin",
    ],
)
def test_apology_and_teasing_are_not_hostile(rate, text):
    scores = rate(text)
    assert max(scores["anger"], scores["disgust"]) < NOTICEABLE


@pytest.mark.parametrize(
    "text",
    [
        "I will never forgive you, you liar.",
        "Take one more step and I'll cut you down.",
        "You miserable fool, get away from me.",
        "Ich bringe dich um, du Verräter.",
    ],
)
def test_hostility_is_found_and_is_not_warm(rate, text):
    scores = rate(text)
    assert scores["acceptance"] < NOTICEABLE <= max(scores["anger"], scores["disgust"])


def test_the_check_set_is_never_taught(taught):
    assert not taught & {wording(check.line.text) for check in check_set()}


def test_the_check_set_holds_its_figures(head, embed, monkeypatch):
    monkeypatch.setattr("training.check.embed", embed)
    figures = role_play(head, check_set())
    assert figures["flat_noticed"] < 0.15
    assert figures["false_hostility"] < 0.2
    assert figures["hostility_found"] > 0.7
    assert figures["warmth_found"] > 0.75
    assert figures["auc"] > 0.935


def test_odd_texts_score_in_range_and_alike_alone_or_together(head, embed):
    texts = ["", " \n", "!", "a" * 50_000, "I hate this. " * 5_000, "😭" * 2_000, "\x00\u200d"]
    vectors = embed(texts)
    scores = head.scores(texts, vectors)
    assert scores.shape == (len(texts), len(EMOTIONS))
    assert scores.dtype == np.float32
    assert ((scores >= LOWEST) & (scores <= HIGHEST)).all()
    assert (scores[:2] == LOWEST).all()
    alone = [head.scores([text], vector[None]) for text, vector in zip(texts, vectors, strict=True)]
    np.testing.assert_allclose(np.vstack(alone), scores, atol=1e-3)


def test_no_texts_give_no_rows(head):
    assert head.scores([], np.zeros((0, 384), dtype=np.float32)).shape == (0, len(EMOTIONS))


@pytest.mark.parametrize("shape", [(1, 768), (2, 384), (384,)])
def test_vectors_that_do_not_fit_are_refused(head, shape):
    with pytest.raises(ValueError, match="shape"):
        head.scores(["hello"], np.zeros(shape, dtype=np.float32))


def test_features_read_only_the_start_of_a_long_text():
    start = "word " * MAX_CHARACTERS
    assert buckets(start + "furious").tolist() == buckets(start).tolist()


def test_features_accept_a_lone_surrogate():
    assert len(buckets("broken \ud83d")) > 0
