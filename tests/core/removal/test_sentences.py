import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from emorag.core.removal.sentences import Loss, spans, without, without_repeats
from emorag.core.removal.terms import Term, keys_of_name, terms

# The removed text, a reply that had it in its prompt, and what is left of the reply.
CASES = [
    ("I never liked Mondays", "You must never drink the blue vial. Come on Monday.", None),
    ("*She whispers by the lantern.*", "*He whispers back. The lantern dims.*", None),
    ("Тихо шепчет и снимает мокрый капюшон.", "Капюшон мокрый. Он шепчет тихо.", None),
    (
        "I saw Mr. Grey and Doctor Quill in Vine Street.",
        "Ask Mr. Oak or Doctor Ash in Fleet Street.",
        None,
    ),
    (
        "Meine Frau holt die Kinder, und Du das Essen.",
        "Die Kinder und die Frau warten auf das Essen.",
        None,
    ),
    (
        "I drink at the Drowned Rat.",
        "Stay out of the Drowned Rat. A rat drowned there.",
        "A rat drowned there.",
    ),
    ("My sister Olga", '**Olga** is here. *She waves at Olga* "Hello."', '"Hello."'),
    ("मेरी बहन प्रिया जयपुर में रहती है।", "प्रिया कैसी है? बहन अच्छी है।", "बहन अच्छी है।"),
    ("제 동생 김민수는 부산에 살아요.", "김민수가 왔어요. 동생은 착해요.", "동생은 착해요."),
    *(
        ("I know Zorblatt.", f"So did I. {sentence} Sit down.", "So did I. Sit down.")
        for sentence in (
            "Ask Capt. Zorblatt about it.",
            "Ask Sgt. Grey, e.g. Zorblatt's friend, at No. 5 by 6 p.m. Friday.",
            '"Where is Zorblatt?" Holmes asks.',
            "Bring Zorblatt pears, approx. ten of them.",
            "I like *you* Zorblatt, truly.",
            "*nods at Zorblatt*",
        )
    ),
    ("I know Zorblatt.", "||Zorblatt did it. He ran.||", "||He ran.||"),
    ("Ich kenne Zorblatt.", "Am 3. Mai kommt Zorblatt. Es ist kalt.", "Es ist kalt."),
    ("Call 07700 900123.", "It is 07700900123. Or +44 7700 900-123! Do sit.", "Do sit."),
    ("The code is 4471.", "Was it 4 4 7 1? Take 3 steps.", "Take 3 steps."),
    ("I live at SW1A 1AA.", "Go to SW1A1AA. Go now.", "Go now."),
    ("My word is quokkalith.", "Quokkaliths! How odd.", "How odd."),
    (
        "My brother Will came.",
        "Will you sit? I met Will. Mr. Grey did not.",
        "Will you sit? Mr. Grey did not.",
    ),
    (
        "my sister olga lives in leeds",
        "Olga? I know her. She is in Leeds.\n\nSit.",
        "I know her.\n\nSit.",
    ),
    ("I am from Ostrava.", "sure thing. ostrava is cold. want tea?", "sure thing. want tea?"),
    (
        "My terrier is called Biscuit.",
        '"Have a biscuit. Biscuit is a fine dog," *he says.* "Sit down."',
        '"Have a biscuit." "Sit down."',
    ),
    (
        "Ольга живёт в Казани.",
        "*Он кивает. Передай Ольге привет.* «Казань далеко. Садись к огню».",
        "*Он кивает.* «Садись к огню».",
    ),
    ("Мою сестру зовут Дарья.", "I have met Darya. She is well.", "She is well."),
    (
        "Meine Schwester Greta wohnt in Heidelberg und hat einen Hund.",
        "Der Hund schläft. Deine Schwester ist klug. Gretas Haus ist alt. Heidelberg auch.",
        "Der Hund schläft. Deine Schwester ist klug.",
    ),
    (
        "Mi hermana Lucía toca el clavicémbalo.",
        "Tu hermana es lista. ¿Y Lucia? Los clavicémbalos son raros.",
        "Tu hermana es lista.",
    ),
    (
        "Moja siostra Olga mieszka w Krakowie.",
        "Powiedz Oldze prawdę. Kraków jest piękny. Siostra mieszka daleko.",
        "Siostra mieszka daleko.",
    ),
    ("Veljeni Pekka asuu Helsingissä.", "Kerro Pekalle. Helsinki on kaukana. Nuku.", "Nuku."),
    (
        "Ninapenda chakula cha nyumbani na ninaishi Mombasa sasa hivi.",
        "Ninapenda chakula kizuri cha nyumbani kwetu. Unaishi Mombasa kweli?",
        "Ninapenda chakula kizuri cha nyumbani kwetu.",
    ),
    (
        "我妹妹叫苏晚，住在杭州。我喜欢喝茶。",
        "“苏晚还好吗？请喝茶。”杭州很远。你妹妹很好。",
        "“请喝茶。”你妹妹很好。",
    ),
    ("妹のオリガは猫が好きです。", "オリガは元気ですか。私も猫が好きです。", "私も猫が好きです。"),
]


def test_a_name_that_only_starts_like_a_lost_one_stays():
    lost, kept = "Wczoraj był tu Tekdunzal.", "Dzisiaj jest tu Tekdunmir."
    loss = Loss.of(f"{lost} {kept}", {"tekdunzal": 3}, {"tekdunmir"}, {}, ())
    assert loss.applied(f"{lost} {kept}") == kept


@pytest.mark.parametrize(("removed", "reply", "left"), CASES)
def test_a_sentence_goes_only_for_a_name_a_number_or_a_rare_word(removed, reply, left):
    assert without_repeats(reply, [removed], []) == (left or reply)
    assert without_repeats(reply, [removed], [removed]) == reply


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("Mara Quinn", "Mara Quinn came. Mara's coat is wet.", "Anon came. Anon's coat is wet."),
        ("Will", "Will you come, Will? I will.", "Will you come, Anon? I will."),
        ("Rose", "The sun rose, and Rose left.", "The sun rose, and Anon left."),
        ("Lord Vey", "Lord Fenn greets Lord Vey.", "Lord Fenn greets Anon."),
        ("Мира", "Он даёт Мире ключ. Then Mira left.", "Он даёт Аноним ключ. Then Anon left."),
        ("王小明", "王小明来了。", "某人来了。"),
    ],
)
def test_an_erased_name_gives_way_to_a_neutral_one(name, text, left):
    assert Loss.of(text, {}, (), keys_of_name(name), ()).applied(text) == left


_SENTENCES = st.lists(
    st.sampled_from(["It rains.", "Who is there?", "Садись!", "Mr. Grey waits."]),
    min_size=1,
    max_size=3,
)
_PASSAGE = st.tuples(st.sampled_from(["{}", "*{}*", '"{}"', "«{}»", "**{}**", "({})"]), _SENTENCES)


@given(st.lists(st.tuples(_PASSAGE, st.sampled_from([" ", "\n\n"])), min_size=1), st.randoms())
def test_the_other_sentences_stay_whole_and_their_marks_pair_up(passages, random):
    text = "".join(frame.format(" ".join(own)) + gap for (frame, own), gap in passages).strip()
    written = [sentence for (_, own), _ in passages for sentence in own]
    pieces = spans(text)
    assert len(pieces) == len(written)
    lost = random.sample(range(len(pieces)), random.randint(1, len(pieces)))
    left = without(text, [Term(pieces[n][0] + 3, pieces[n][0] + 4, frozenset(), 3) for n in lost])
    kept = [sentence for n, sentence in enumerate(written) if n not in lost]
    assert regex.sub(r'[*"«»()]', "", left).split() == " ".join(kept).split()
    assert left.count("*") % 2 == left.count('"') % 2 == 0
    assert (left.count("«"), left.count("(")) == (left.count("»"), left.count(")"))


@given(st.text())
def test_any_text_can_be_read(text):
    assert "".join(text[start:end] for start, end in spans(text)) == text
    assert all(0 <= term.start < term.end <= len(text) for term in terms(text))
    assert without_repeats(text, [text], [text]) == text
