import pytest

from emorag.core.cast.formats.recognise import read_upload
from emorag.core.errors import InputError

LINES = [("Tom", "Well, any honey?"), ("Ivy", "One thing: no."), ("Tom", "Why?"), ("Ivy", "Rain.")]


def read(text, speaker=None):
    return read_upload(text.encode(), "play", speaker)


def laid_out(row, heading=""):
    return heading + "\n".join(row.format(*line) for line in LINES)


@pytest.mark.parametrize(
    "text",
    [
        laid_out("{}: {}"),
        laid_out("\x1b[32m{}\x1b[0m: {}"),
        laid_out("{}：{}\r\n"),
        laid_out("**{}:** {}", "# The Hive\n\n"),
        laid_out("{}:\n  {}\n", "THE HIVE\n"),
        laid_out("{}: {}").replace("any honey", "any\nhoney"),
        laid_out('{},"{}"', "Speaker,Text\n"),
        laid_out("{},{}", "character,line\n"),
        laid_out("{1};{0}", "The Hive;\n\nLINE;NAME\n"),
        laid_out('{},"{}"'),
        laid_out("{1}\t{0}", "The Hive\n"),
        laid_out("| {} | {} |", "| Who | Text |\n|---|---|\n"),
    ],
)
def test_every_layout_gives_the_same_lines(text):
    assert [(memory.speaker, memory.text) for memory in read(text).memories] == LINES


def test_a_spreadsheets_count_of_days_is_a_date():
    assert read("speaker,text,date\nTom,Tea?,45064").memories[0].date == "2023-05-18"


def test_a_speaker_keeps_their_exchanges_scene_by_scene():
    text = "SCENE 1\nTom: Tea?\n[He pours.]\nIVY (coldly): No.\nIvy: Go.\n"
    text += "\nSCENE 2\nTom: Now?\nIvy: Yes."
    material = read(text, "Ivy Lane")
    assert [(memory.spoken, memory.reply) for memory in material.memories] == [
        ("Tom: Tea?", "(coldly) No."),
        ("Ivy: Go.", None),
        ("Tom: Now?", "Yes."),
    ]
    assert len({memory.story for memory in material.memories}) == 2
    assert "[He pours.]" in [memory.text for memory in read(text).memories]
    with pytest.raises(InputError, match=r"no speaker 'Zed'.*Tom, Ivy"):
        read(text, "Zed")


@pytest.mark.parametrize("header", ["Date,Speaker,Text\n", ""])
def test_a_time_column_dates_the_memories(header):
    (memory,) = read(
        f"{header}2023-05-18,Tom,Any tea?\n2023-05-19,Ivy,Not for you.", "Ivy"
    ).memories
    assert (memory.date, memory.reply) == ("2023-05-19", "Not for you.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('speaker,text\nTom,"Tea?\nIvy,No.', "line 2 is not valid CSV"),
        ("text,speaker\nWell, no,Tom", "line 2 has too many columns"),
        ("speaker,time\nTom,2023-05-18", "no column of lines"),
        ("speaker,text\n", "nothing to import"),
    ],
)
def test_a_broken_table_names_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "She knew one thing: it would rain.\n\nHe said: no.\n\nHe said: never.",
        "Title: Bees\nAuthor: Ivy\n\nThe hives stood in a row.\n\nThey hummed.",
        "小梅说：“下雨了。”\n阿明问道：“真的？”\n小梅说：“真的。”",
        "Well, it rained.\nThen, it stopped.\nStill, we stayed in.",
    ],
)
def test_prose_with_colons_or_commas_is_no_script(text):
    assert [memory.speaker for memory in read(text).memories] == [None]
