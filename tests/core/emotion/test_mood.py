import numpy as np
import pytest

from emorag.core.emotion.mood import HALF_LIFE_SECONDS, mood_after
from emorag.core.emotion.vector import Feeling
from tests.support.club import GARDEN, HALL, MARA

BASELINE = np.array([3, 2, 1, 1, 1, 1, 1, 2], np.float32)
TERROR = Feeling(0, np.array([1, 1, 10, 1, 1, 1, 1, 1], np.float32))
FLAT = Feeling(0, np.ones(8, np.float32))


def test_a_mood_rises_with_the_scene_and_returns_to_its_own_baseline():
    shaken = mood_after([TERROR] * 3, BASELINE, now=0)
    assert shaken.in_words() == "very afraid"
    later = mood_after([TERROR] * 3, BASELINE, now=HALF_LIFE_SECONDS)
    assert later.stirred == pytest.approx(shaken.stirred / 2)
    calmed = mood_after([TERROR] + [FLAT] * 20, BASELINE, now=0)
    assert calmed.now == pytest.approx(BASELINE, abs=0.05)
    assert calmed.in_words() is None


async def test_a_mood_belongs_to_its_conversation_and_survives_a_restart(club, model):
    model.default = "*trembles* I am terrified, utterly terrified!"
    for _ in range(2):
        await club.say(HALL, MARA, "The hound is at the door!")
    await club.restart()
    assert "afraid" in await club.say(HALL, MARA, "/mood")
    assert club.heard[-1].files[0].data.startswith(b"\x89PNG")
    assert "at rest" in await club.say(GARDEN, MARA, "/mood")
    for place, afraid in ((HALL, True), (GARDEN, False)):
        await club.say(place, MARA, "The train leaves at nine.")
        assert ("Your mood: " in model.prompt()) == afraid
