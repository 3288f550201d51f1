from ciphe import instrument
from ciphe.settings import InstructionSettings, Settings, SurveySettings


def test_the_three_instruction_sets_ask_the_papers_questions():
    free, features, taxonomy = (instrument.condition(Settings("s"), name) for name in ("FT", "UF", "TAX"))
    assert (free.categories, free.comment_question) == ({}, None)
    assert list(features.categories) == ["Event", "Theme", "Other"]
    assert features.comment_question
    assert len(taxonomy.categories) == 17
    assert free.statements == {
        "comprehension": "I can easily comprehend the contents of the articles",
        "inclusion": "It was easy to choose which articles to include and exclude",
        "naming": "It was easy to name the group",
        "knowledge": "I am familiar with the area that I named",
    }


def test_a_studys_own_word_replaces_article_everywhere():
    settings = Settings("s", survey=SurveySettings(item="story", items="stories"))
    for name in instrument.BUILT_IN_CONDITIONS:
        text = f"{instrument.condition(settings, name)} {instrument.consent(settings.survey)}"
        assert "stories" in text
        assert "article" not in text
        assert "cluster" not in text.lower()


def test_a_condition_of_the_studys_own_builds_on_free_text():
    own = InstructionSettings(text="Judge the {tone}.", categories=("Calm", "Angry"), comment=True)
    survey = SurveySettings(statements={"fun": "It was fun"})
    condition = instrument.condition(Settings("s", survey=survey, instructions={"TONE": own}), "TONE")
    assert condition.instructions == "Judge the {tone}."
    assert list(condition.categories) == ["Calm", "Angry"]
    assert condition.comment_question
    assert list(condition.statements)[-2:] == ["knowledge", "fun"]


def test_markdown_brings_no_tag_image_or_script_link():
    html = instrument.to_html("**a** <script>x</script> ![i](http://example.org/i.png) [l](javascript:x)")
    assert "<strong>a</strong> &lt;script&gt;" in html
    assert "<img" not in html
    assert 'href="javascript' not in html
