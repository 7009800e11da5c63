import numpy as np
import pytest

from emorag.core.media.sound import Sound

RATE = 16_000
TIMES = np.arange(3 * RATE) / RATE


def room(seed, level):
    """Hiss, a rumble, mains hum, an offset, and the tap that ends a recording."""
    random = np.random.default_rng(seed)
    hiss, rumble = random.normal(size=len(TIMES)), random.normal(size=len(TIMES)).cumsum()
    samples = level * (hiss + rumble / rumble.std() + np.sin(2 * np.pi * 50 * TIMES) + 1)
    samples[-2000:-1700] += random.normal(0, 0.3, 300)
    return samples


def word(level):
    """A vowel of a quarter of a second."""
    voice = sum(np.sin(2 * np.pi * 120 * n * TIMES) / n for n in range(1, 12))
    return level * voice * ((TIMES > 1) & (TIMES < 1.25))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("level", [0, 0.0003, 0.003, 0.02])
def test_a_room_is_silent_until_a_word_is_said_in_it(seed, level):
    noise = room(seed, level)
    assert Sound(noise.astype(np.float32), RATE).is_silent()
    spoken = noise + word(max(5 * level, 0.003))
    assert not Sound(spoken.astype(np.float32), RATE).is_silent()


@pytest.mark.parametrize(("length", "rate"), [(0, 8000), (10, 48000), (100, 1)])
def test_next_to_no_sound_is_silent(length, rate):
    assert Sound(np.ones(length, np.float32), rate).is_silent()
