"""A short story with Anne, for screens that should look as they do in use."""

from tests.support.club import ADMIN
from tests.support.story import digest, go_quiet, line_number, pass_time, takes_notes

DAYS = (
    {
        "I've just moved into the white house by the pond, with my dog Biscuit.": "*Anne clasps "
        "her hands.* A dog called Biscuit! Oh, I am so glad you've come. We shall be friends.",
        "I can't eat walnuts, they make me swell up.": "Then I shall guard you from every cake in "
        "Avonlea. You can trust me with it.",
        "Biscuit ran onto the ice today and it cracked. I was terrified.": "*She goes white.* On "
        "the ice! I am trembling all over. She might have drowned.",
    },
    {
        "Someone at school called me a scarecrow in front of everybody.": "How dare they! I am "
        "perfectly furious. I broke a slate over less than that.",
        "My grandmother died last winter. I still miss her.": "*She is quiet for a while.* It is "
        "such a lonely ache. I am so sorry.",
        "I sit the entrance exam on Friday. I can hardly wait!": "Friday! I shall count every hour "
        "until the pass list comes.",
    },
    {
        "I passed! I came second on the whole Island!": "*She dances you round the kitchen.* I'm "
        "so happy I could burst! I knew you would.",
    },
)


async def play(club, model, place, person, with_notes=False):
    await club.say(place, person if place.private else ADMIN, "/character switch anne")
    for day in DAYS:
        await pass_time(club, days=6)
        for line, reply in day.items():
            model.script.append(reply)
            await club.say(place, person, line)
    if with_notes:
        await _take_notes(club, model, place, person)


async def _take_notes(club, model, place, person):
    noted = {
        "white house": ("home", "lives in the white house by the pond"),
        "walnuts": ("other", "cannot eat walnuts"),
    }

    def answer(body):
        if not takes_notes(body):
            return "Quite so."
        return digest(
            *(
                {"about": person.name, "kind": topic, "fact": note}
                | {"lines": [line_number(body, words)]}
                for words, (topic, note) in noted.items()
            )
        )

    model.default = answer
    await go_quiet(club)
    model.default = "Quite so."
