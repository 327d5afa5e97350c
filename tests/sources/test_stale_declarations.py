import pytest
from reading import PROSE

from data_platform.sources.decoding import fill
from data_platform.sources.records import Record


@pytest.mark.parametrize("saved_as", ["utf-8", "gbk"])
def test_a_page_reads_the_same_when_resaved_as_utf8_with_its_old_declaration(saved_as):
    page = f'<meta charset="gb2312"><p>{PROSE}</p>'
    assert fill(Record(0), "a.html", page.encode(saved_as), is_html=True).html == page
