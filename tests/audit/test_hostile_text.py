"""Corpus text stays text on the terminal, in Dagster's Markdown and in the report."""

import pytest
from browser import browser_page
from data_platform_assets.metadata import describe
from workshop import ANY_LOSS, english

MARKUP = '</div><script>document.title="ran"</script><img src=x onerror="document.title=1"> ```\n![a](b)'
CHINESE = "清晨的菜市场总是最先醒来，摊主们把新鲜的蔬菜摆得整整齐齐。卖豆腐的老人推着小车，沿着河边慢慢走来。"
CHINESE += "孩子们在桥头买烧饼。"
SOURCES = {"web": {"path": "a.jsonl"}}


@pytest.fixture
def shop(shop):
    texts = [f"{MARKUP} \u202e {english(0)}", CHINESE, CHINESE, english(1, 200), "太短了。"]
    shop.texts("a.jsonl", [{"text": text, "url": "http://a.example/\x1b]0;title\x07<b>"} for text in texts])
    shop.recipe(sources=SOURCES).run()
    return shop.recipe(sources=SOURCES, checks=ANY_LOSS, rules={"longer": {"signal": "words", "min": 150}})


def test_on_the_terminal(shop, capsys):
    for command in ["plan"], ["why", "document.title"], ["query", "select url, text from cleaned"]:
        output = shop.main(capsys, *command)
        assert "<script>" in output
        assert not set(output) & set("\x1b\x07\u202e")


def test_in_markdown(shop):
    version = shop.project.version()
    samples = describe(version.store, version.served("cleaned")[0])["kept samples"].value
    before, inside, _ = samples.split("````", 2)
    assert "<script>" in inside
    assert "<" not in before


@pytest.mark.slow
def test_in_the_report(shop, capsys):
    shop.main(capsys, "report")
    with browser_page() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((shop.root / "report.html").as_uri())
        assert (len(requests), page.locator("script, img").count()) == (1, 0)
        assert page.title().startswith("project, version")
        text = page.locator("body").text_content()
        assert all(part in text for part in ("<script>document.title", "exact_duplicate", "1 copy of 清晨的菜市场"))
        words = page.locator("section", has=page.get_by_role("heading", name="words", exact=True))
        assert words.locator("svg path[stroke-dasharray]").count() == 3
        assert words.locator("blockquote.dropped div").first.inner_text() == "太短了。"
        assert CHINESE in words.inner_text()
