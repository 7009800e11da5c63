"""Reading and writing sound. Its libraries are loaded only once there is some."""

import base64
import io
import math
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.errors import InputError

_MOST_RATE, _MOST_CHANNELS = 96_000, 2
_FRAME_SECONDS, _FRAMES_IN_A_WORD = 0.025, 4
# Vowels, whispers and hisses each stand out in a band of their own.
_BAND_EDGES_HERTZ = 150, 1000, 4000, 8000
# About 66 and 26 decibels below full scale.
_FAINTEST, _LOUD = 0.0005, 0.05
_ABOVE_THE_ROOM = 2
_RATE = 48_000
_POINTS_A_SECOND, _MOST_POINTS = 10, 256


@dataclass(frozen=True, eq=False)
class Sound:
    samples: Floats
    """One channel, from -1 to 1."""
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def is_silent(self) -> bool:
        """True if nothing rises above the room's steady noise for as long as a short word takes.

        Transcribers invent a sentence for such a recording.
        """
        size = max(1, round(self.rate * _FRAME_SECONDS))
        frames = self.samples[: len(self.samples) // size * size].reshape(-1, size)
        if len(frames) < _FRAMES_IN_A_WORD:
            return True
        hertz, window = np.fft.rfftfreq(size, 1 / self.rate), np.hanning(size)
        bands = np.array([(hertz >= a) & (hertz < b) for a, b in pairwise(_BAND_EDGES_HERTZ)])
        power = np.array([bands @ np.abs(np.fft.rfft(frame * window)) ** 2 for frame in frames])
        levels = np.sqrt(2 * power / (size * (window**2).sum() or 1))
        room = np.percentile(levels, 20, axis=0)
        heard = (levels > np.clip(room * _ABOVE_THE_ROOM, _FAINTEST, _LOUD)).any(axis=1)
        return bool(np.convolve(heard, np.ones(_FRAMES_IN_A_WORD)).max() < _FRAMES_IN_A_WORD)

    def at_rate(self, rate: int) -> "Sound":
        if rate == self.rate:
            return self
        from scipy.signal import resample_poly

        common = math.gcd(rate, self.rate)
        samples = resample_poly(self.samples, rate // common, self.rate // common)
        return Sound(np.asarray(samples, np.float32), rate)

    def written(self, format: str, subtype: str) -> bytes:
        """The names are libsndfile's, such as WAV and PCM_16, or OGG and OPUS."""
        import soundfile

        file = io.BytesIO()
        soundfile.write(file, self.samples.clip(-1, 1), self.rate, subtype, format=format)
        return file.getvalue()


def check_seconds(seconds: float, most: int) -> None:
    if seconds > most:
        raise InputError("it is over {minutes} minutes long", minutes=most // 60)


def read(data: bytes, most_seconds: int) -> Sound:
    """An error's text is a clause about the file, to follow `because`."""
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            rate = file.samplerate
            if rate > _MOST_RATE or file.channels > _MOST_CHANNELS:
                raise InputError("it has more than two channels, or a sample rate over 96 kHz")
            # A streamed WAV file states no true length, so no more is read than could be allowed.
            check_seconds(file.frames / rate if file.format != "WAV" else 0, most_seconds)
            samples = file.read(rate * most_seconds + 1, "float32", always_2d=True)
    except soundfile.SoundFileError:
        raise InputError("it is damaged, or is not Ogg, WAV, MP3 or FLAC") from None
    check_seconds(len(samples) / rate, most_seconds)
    return Sound(np.nan_to_num(samples.mean(axis=1)), rate)


@dataclass(frozen=True)
class VoiceNote:
    ogg: bytes = field(repr=False)
    """One channel of Opus."""
    seconds: float
    waveform: str = field(repr=False)
    """The loudness over time, a byte for each point, in base64."""


def voice_note(sound: Sound) -> VoiceNote:
    """Slow, so call it in a thread."""
    points = min(max(int(sound.seconds * _POINTS_A_SECOND), 1), _MOST_POINTS)
    loudness = np.array([np.abs(part).mean() for part in np.array_split(sound.samples, points)])
    levels = (loudness / (loudness.max() or 1) * 255).astype(np.uint8)
    ogg = sound.at_rate(_RATE).written("OGG", "OPUS")
    return VoiceNote(ogg, sound.seconds, base64.b64encode(levels.tobytes()).decode())
