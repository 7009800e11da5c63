import pytest

from emorag.core.errors import InputError
from emorag.core.models.sampling import read_sampling
from emorag.core.places.setting_values import is_quiet
from emorag.core.places.settings import SWITCHES


@pytest.mark.parametrize(
    ("name", "typed", "stored"),
    [
        ("quiet", "22:00 - 08:00", "22-8"),
        ("quiet", "11pm to 7AM", "23-7"),
        ("quiet", "24-6", "0-6"),
        ("silence", "2 Days", "2d"),
        ("dice", "<@71><@!72>, 71", "71,72"),
        ("length", " Short", "short"),
    ],
)
def test_a_value_is_read_as_people_type_it(name, typed, stored):
    assert SWITCHES[name].checked(typed) == stored


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("quiet", "22:30-8"),
        ("quiet", "8-8"),
        ("quiet", "25-3"),
        ("silence", "0h"),
        ("dice", "@Avrae"),
    ],
)
def test_a_bad_value_is_refused(name, typed):
    with pytest.raises(InputError):
        SWITCHES[name].checked(typed)


def test_quiet_hours_run_over_midnight():
    assert [hour for hour in range(24) if is_quiet("22-2", hour)] == [0, 1, 22, 23]


def test_sampling_is_read_and_bounded():
    typed = "Temperature=0,7, top p .9; top_k: 40"
    assert read_sampling(typed) == {"temperature": 0.7, "top_p": 0.9, "top_k": 40}
    for bad in ("temperature 9", "model 1", "temperature hot"):
        with pytest.raises(InputError):
            read_sampling(bad)
