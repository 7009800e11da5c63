"""Random play across people, rooms and communities, in which no text may cross a scope."""

import asyncio
import itertools
import re
import shutil
from dataclasses import replace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from emorag.core.places.place import Place
from tests.loopback.openai import ModelServer
from tests.support.club import ADMIN, ELSEWHERE, GARDEN, HALL, MARA, NOOR, OWNER, VAULT, Club, dm
from tests.support.interviews import ScriptedInterview

MARK = re.compile(r"mark\d+x")
CELLAR = Place("discord:104", HALL.community, room="discord:104", parent=VAULT.conversation)
people = st.sampled_from([MARA, NOOR, ADMIN])
places = st.sampled_from([HALL, GARDEN, VAULT, CELLAR, ELSEWHERE, None])
LOOKS = (
    "/why",
    "/why figures",
    "/notes",
    "/recap",
    "/recap missed",
    "/memory",
    "/memory secret",
    "/personality",
    "/mute",
    "/export json",
    "/character show",
    "/audit",
)
CHANGES = (
    "/retry",
    "/continue",
    "/undo",
    "/reset",
    "/character add anne",
    "/strategy s-s",
    "/mute yes",
    "/accept yes",
)


def may_know(told: Place, asked: Place) -> bool:
    """The scope table, stated apart from the code under test."""
    if told.private or told.room:
        return told.conversation == asked.conversation
    return not asked.private and asked.community == told.community


class Play(RuleBasedStateMachine):
    def __init__(self, home):
        super().__init__()
        self.runner = asyncio.Runner()
        self.model = self.runner.run(ModelServer(self.parrot).__aenter__())
        self.interview = ScriptedInterview(noise=0)
        club = Club(
            home=home, OPENAI_BASE_URL=self.model.url, model="m", questionnaires="mbti-short"
        )
        self.club = self.runner.run(club.__aenter__())
        self.told, self.messages = {}, []
        self.prompts_for = HALL

    def teardown(self):
        self.runner.run(self.club.__aexit__())
        self.runner.run(self.model.__aexit__())
        self.runner.close()

    def parrot(self, body):
        """Repeats every marker that it is shown, so that a leak would spread."""
        judging = "personality judge" in str(body)
        return self.interview(body) + ("" if judging else " ".join(set(MARK.findall(str(body)))))

    def marker(self, place):
        self.told[marker := f"mark{len(self.told)}x"] = place
        return marker

    def do(self, place, person, text):
        self.prompts_for = place
        self.runner.run(self.club.say(place, person, text))

    @rule(place=places, person=people)
    def speak(self, place, person):
        self.prompts_for = place = place or dm(person)
        message = self.club.message(place, person, f"The secret is {self.marker(place)}.")
        self.messages.append(message)
        self.runner.run(self.club.router.receive(message))
        self.runner.run(self.club.router.settled())

    @rule(
        place=places, person=people, command=st.sampled_from(["/remember secret", "/scene secret"])
    )
    def write(self, place, person, command):
        place = place or dm(person)
        self.do(place, person, f"{command} {self.marker(place)}")

    @rule(place=places, person=people)
    def take_a_persona(self, place, person):
        place = place or dm(person)
        whole_community = place if place.private else replace(place, room=None)
        self.do(place, person, f"/persona Vey: {self.marker(whole_community)}")

    @rule(pick=st.integers(0, 50))
    def edit(self, pick):
        for message in self.messages[pick % max(len(self.messages), 1) :][:1]:
            changed = replace(message, text=f"The secret is {self.marker(message.place)}.")
            self.runner.run(self.club.router.edited(changed))
            self.runner.run(self.club.router.settled())

    @rule(place=places, person=people, command=st.sampled_from(LOOKS + CHANGES))
    def command(self, place, person, command):
        self.do(place or dm(person), person, command)

    @rule(
        place=places,
        person=people,
        back=st.integers(0, 8),
        verb=st.sampled_from(["remember", "forget"]),
    )
    def guess_a_number(self, place, person, back, verb):
        rows = self.runner.run(self.club.engine.database.fetch("SELECT MAX(id) AS n FROM memories"))
        self.do(place or dm(person), person, f"/{verb} {rows[0]['n'] - back}")

    @rule(place=st.sampled_from([HALL, VAULT]), rarely=st.integers(0, 3))
    def report(self, place, rarely):
        if not rarely and self.told:
            self.do(place, OWNER, "/assess")
            self.prompts_for = HALL
            self.runner.run(self.club.engine.worker.drain())
            self.runner.run(self.club.router.settled())

    @invariant()
    def nothing_crossed(self):
        seen = [(self.prompts_for, str(request)) for request in self.model.requests]
        for place, message in self.club.deliveries:
            seen.append((place, message.text + "".join(str(f.data) for f in message.files)))
        for place, text in seen:
            assert [m for m in MARK.findall(text) if not may_know(self.told[m], place)] == []
        self.model.requests.clear()
        self.club.deliveries.clear()


def test_no_text_crosses_a_scope(seeded_home, tmp_path):
    homes = (shutil.copytree(seeded_home, tmp_path / str(n)) for n in itertools.count())
    options = settings(max_examples=12, stateful_step_count=40, phases=["generate"])
    run_state_machine_as_test(lambda: Play(next(homes)), settings=options)
