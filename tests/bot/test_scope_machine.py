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
from tests.support.story import digest, go_quiet, takes_notes

MARK = re.compile(r"mark\d+x")
HUSH = re.compile(r"hush\d+x")
NAMES = {"holmes": "You are Sherlock Holmes", "anne": "You are Anne"}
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
    "/story",
    "/story export",
    "/scene",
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
STORY_ACTS = ("join {number}", "resume {number}", "leave", "archive", "delete {number} yes")
channels = st.sampled_from([HALL, GARDEN, VAULT, CELLAR])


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
        # Where each marker of play has been said or repeated: a place, and its story at the time.
        self.said_in = {}
        # Who whispered each of the other markers to whom, and who alone sees the present answers.
        self.whispers, self.reader = {}, None

    def teardown(self):
        self.runner.run(self.club.__aexit__())
        self.runner.run(self.model.__aexit__())
        self.runner.close()

    def parrot(self, body):
        """Repeats every marker that it is shown, so that a leak would spread."""
        if takes_notes(body):
            return digest(chapter=" ".join(["Told:", *set(MARK.findall(str(body)))]))
        if "will hear this reply" in str(body):
            return f"Understood, {HUSH.findall(str(body['messages'][1:]))[-1]}."
        judging = "personality judge" in str(body)
        return self.interview(body) + ("" if judging else " ".join(set(MARK.findall(str(body)))))

    def marker(self, place, beside=None):
        """One of play keeps to its story. `beside` is the one whose line it takes over."""
        self.told[marker := f"mark{len(self.told)}x"] = place
        self.said_in[marker] = self.said_in[beside][:1] if beside else [self.now(place)]
        return marker

    def setting_marker(self, place):
        """One in a name, a scene note or a persona, which can pass from a channel to its story."""
        del self.said_in[marker := self.marker(place)]
        return marker

    def now(self, place):
        return place, self.runner.run(self.club.engine.settings_at(place)).place.story

    def do(self, place, person, text, unseen=False):
        self.prompts_for, self.reader = place, person if unseen else None
        self.runner.run(self.club.say(place, person, text, unseen=unseen))

    @rule(place=places, person=people)
    def speak(self, place, person):
        self.prompts_for = place = place or dm(person)
        self.reader = None
        self.club.parents[place.conversation] = place.parent
        message = self.club.message(place, person, f"The secret is {self.marker(place)}.")
        self.messages.append(message)
        self.runner.run(self.club.router.receive(message))
        self.runner.run(self.club.router.settled())

    @rule(place=places, person=people, to=st.sampled_from(list(NAMES)), unseen=st.booleans())
    def whisper(self, place, person, to, unseen):
        place = place or dm(person)
        self.do(place, person if place.private else ADMIN, "/character add anne")
        self.nothing_crossed()
        marker = self.marker(place)
        self.whispers[marker.replace("mark", "hush")] = person, to
        self.do(place, person, f"/whisper {to} Keep {marker.replace('mark', 'hush')}.", unseen)

    @rule(
        place=places, person=people, command=st.sampled_from(["/remember secret", "/scene secret"])
    )
    def write(self, place, person, command):
        place = place or dm(person)
        marker = self.marker(place) if "remember" in command else self.setting_marker(place)
        self.do(place, person, f"{command} {marker}")

    @rule(place=places, person=people)
    def take_a_persona(self, place, person):
        place = place or dm(person)
        whole_community = place if place.private else replace(place, room=None)
        self.do(place, person, f"/persona Vey: {self.setting_marker(whole_community)}")

    @rule(pick=st.integers(0, 50))
    def edit(self, pick):
        for message in self.messages[pick % max(len(self.messages), 1) :][:1]:
            marker = self.marker(message.place, beside=MARK.search(message.text)[0])
            changed = replace(message, text=f"The secret is {marker}.")
            self.runner.run(self.club.router.edited(changed))
            self.runner.run(self.club.router.settled())

    @rule(
        place=places, person=people, command=st.sampled_from(LOOKS + CHANGES), unseen=st.booleans()
    )
    def command(self, place, person, command, unseen):
        self.do(place or dm(person), person, command, unseen)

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
            # Outside a room's own story, a report may be about the open channels alone.
            self.prompts_for = place if self.now(place) != (place, self.now(HALL)[1]) else HALL
            self.runner.run(self.club.engine.worker.drain())
            self.runner.run(self.club.router.settled())

    @rule()
    def fall_quiet(self):
        self.runner.run(go_quiet(self.club))

    @rule(place=places, joining=st.lists(channels, max_size=3, unique=True))
    def begin_a_story(self, place, joining):
        place = place or dm(ADMIN)
        self.do(place, ADMIN, f"/story new {self.setting_marker(place)}")
        for other in joining:
            self.nothing_crossed()
            self.do(other, ADMIN, f"/story join {self.now(place)[1]}")

    @rule(place=places)
    def keep_play_as_a_story(self, place):
        place = place or dm(ADMIN)
        self.speak(place, ADMIN)
        self.nothing_crossed()
        _, before = self.now(place)
        self.do(place, ADMIN, f"/story keep {self.setting_marker(place)} yes")
        _, story = self.now(place)
        for spots in self.said_in.values() if before is None else ():
            for at, (spot, told_in) in enumerate(spots):
                if told_in is None and place.conversation in (spot.conversation, spot.parent):
                    spots[at] = spot, story

    @rule(place=channels, act=st.sampled_from(STORY_ACTS), back=st.integers(0, 2))
    def change_story(self, place, act, back):
        rows = self.runner.run(self.club.engine.database.fetch("SELECT MAX(id) AS n FROM stories"))
        self.do(place, ADMIN, f"/story {act.format(number=(rows[0]['n'] or 0) - back)}")

    def may_show(self, marker, place, story):
        told = self.told[marker]
        if marker not in self.said_in:
            return may_know(told, place) or told.conversation == place.parent
        return may_know(told, place) and story in [each for _, each in self.said_in[marker]]

    def no_whisper_spread(self):
        for request in self.model.requests:
            for each in set(HUSH.findall(str(request))):
                assert NAMES[self.whispers[each][1]] in request["messages"][0]["content"]
                assert "Interviewer" not in str(request)
                assert self.may_show(each.replace("hush", "mark"), *self.now(self.prompts_for))
        for place, message in self.club.deliveries:
            # A story's file is whole, and goes to its admin alone.
            files = (f for f in message.files if b"emorag-story" not in f.data)
            for each in HUSH.findall(message.text + "".join(str(f.data) for f in files)):
                whisperer, _ = self.whispers[each]
                assert place == dm(whisperer) or self.reader == whisperer

    @invariant()
    def nothing_crossed(self):
        self.no_whisper_spread()
        # The chronicle is written later, for any place, and is checked wherever it is then shown.
        asked = (request for request in self.model.requests if not takes_notes(request))
        seen = [(self.prompts_for, str(request)) for request in asked]
        for place, message in self.club.deliveries:
            seen.append((place, message.text + "".join(str(f.data) for f in message.files)))
        for place, text in seen:
            if markers := set(MARK.findall(text)):
                here = self.now(place)
                assert [each for each in markers if not self.may_show(each, *here)] == []
                for each in markers & self.said_in.keys():
                    self.said_in[each] += [] if here in self.said_in[each] else [here]
        self.model.requests.clear()
        self.club.deliveries.clear()


def test_no_text_crosses_a_scope(seeded_home, tmp_path):
    homes = (shutil.copytree(seeded_home, tmp_path / str(n)) for n in itertools.count())
    options = settings(max_examples=12, stateful_step_count=60, phases=["generate"])
    run_state_machine_as_test(lambda: Play(next(homes)), settings=options)
