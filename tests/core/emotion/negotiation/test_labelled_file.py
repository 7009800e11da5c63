import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emorag.core.emotion.negotiation.labelled_file import read_labelled
from emorag.core.errors import InputError


def read(folder, content):
    file = folder / "labels.txt"
    file.write_bytes(content.encode())
    return [(example.text, example.label) for example in read_labelled(file)]


@pytest.mark.parametrize(
    "content",
    [
        "label\ttext_a\n1\tGood, really \n0\tBad\n",
        "Good, really\tPOS\nBad\tNegative",
        '\ufeffReviews,,\r\n\r\nid,Review,Sentiment\r\n0,"Good, really",1.0\r\n1,Bad,0.0\r\n,,\r\n',
        "sep=;\nAvis;Note\nGood, really;+1,0E+00\nBad;-1\n",
        "# mine\npositive | Good, really\n# more\nnegative | Bad\n",
        '// mine\n{"Text": "Good, really", "label": 1}\n\n{"sentence": "Bad", "label": "neg"}\n',
        '[{"text": "Good, really", "label": 1},\n{"text": "Bad", "label": 0}]',
    ],
)
def test_files_are_read_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == [("Good, really", "positive"), ("Bad", "negative")]


def test_a_stray_quote_in_a_tab_separated_file_swallows_no_line(tmp_path):
    assert read(tmp_path, '1\t"Good\n0\tBad"\n') == [('"Good', "positive"), ('Bad"', "negative")]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "no labelled texts"),
        ("text,label\nGood,1\nMeh,neutral\n", "line 3: the label 'neutral'"),
        ("text,label\nGood,1\n,0\n", "line 3: the text is empty"),
        ("label,text\n#N/A,Good\n0,Bad\n", "line 2: the label '#N/A'"),
        ("Good,1\nMeh,0\nBad,-1\n", "0 may mean neutral"),
        ("0,Good,1\n1,Bad,0\n", "which column of labels.txt is the label"),
        ("Ann,Good,1\nBo,Bad,0\n", "which column of labels.txt is the text"),
        ("label,text\n1,Good, really\n", "line 2 has too many columns"),
        ('{"text": "Good", "label": 1}\n[]', "line 2: write it as"),
        ('{"text": "Good", "label": 1}\n{', "line 2, is not valid JSON"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, content, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, content)


@given(
    st.lists(
        st.tuples(
            st.text('ab ,;|"\n好', max_size=12).map(lambda middle: f"a{middle}z"),
            st.sampled_from(["positive", "negative"]),
        ),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from("\t,;|"),
    st.sampled_from([1, -1]),
    st.booleans(),
)
def test_any_written_table_reads_back(tmp_path_factory, rows, separator, order, header):
    content = io.StringIO()
    written = [("text", "label")] * header + rows
    csv.writer(content, delimiter=separator).writerows(row[::order] for row in written)
    assert read(tmp_path_factory.getbasetemp(), content.getvalue()) == rows
