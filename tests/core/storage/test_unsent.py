import json

from emorag.bot.mail.messages import Outgoing
from emorag.bot.mail.outbox import extra, parcels
from emorag.core.media.sound import VoiceNote
from emorag.core.storage.mail import outbox_rows
from emorag.core.storage.story import lines
from tests.support.club import HALL, MARA


async def test_a_waiting_reply_that_loses_words_loses_its_voice_note(club):
    await club.say(HALL, MARA, "Hello.")
    database = club.engine.database
    reply = await lines.reply_in(database, HALL, None)
    voice = Outgoing("", "voice", voice=VoiceNote(b"OggS", 1, "AA=="))
    packed = [*parcels(HALL, Outgoing("", "text"), ["A secret."]), extra(HALL, voice)]
    async with database.transaction() as tx:
        await outbox_rows.post(tx, HALL, MARA.id, packed, reply.id)
        await outbox_rows.rewrite(tx, [reply.id], lambda _, text: text.replace("secret", "gap"))
    waiting = await outbox_rows.unsent(database, HALL.conversation)
    assert [json.loads(row["payload"])["message"]["text"] for row in waiting] == ["A gap."]
