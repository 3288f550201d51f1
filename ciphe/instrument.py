"""What participants read: the consent text, the instruction sets, and the statements that they rate."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from ciphe.settings import Settings, SurveySettings
from ciphe.wording import counted

CITATION = (
    "Eklund, Forsman and Drewes (2024), CIPHE: A Framework for Document Cluster Interpretation and "
    "Precision from Human Exploration, NLP4DH 2024"
)
BUILT_IN_CONDITIONS = ("FT", "UF", "TAX")
MINUTES_PER_PAGE = 2.5  # The paper's participants took about 25 minutes over 10 pages.
NAME_LENGTH = 200
COMMENT_LENGTH = 2000

# The wording is the paper's (section 2.1.2); changing it would change what L_inc and L_name measure.
PAPER_STATEMENTS = {
    "comprehension": "I can easily comprehend the contents of the {items}",
    "inclusion": "It was easy to choose which {items} to include and exclude",
    "naming": "It was easy to name the group",
    "knowledge": "I am familiar with the area that I named",
}

NO_AI = "Please do not use ChatGPT or any other AI tool: we need to know what people think."
_TYPING = (
    "To check the quality of answers, we count the keys that you press and the characters that you paste in "
    "the box for a group's name. We do not record which keys."
)

_CONSENT = """\
Computer programs can sort large numbers of {items} into groups. We want to find out whether those groups
make sense to people. You will look through some groups, mark what does not belong, and give each a name.
{no_ai}

- **What we keep:** {kept}
- **How it is used:** for research. Results and answers may be published, without anything that identifies
  you. Please do not type personal details.
- **Your choice:** taking part is voluntary, and you can stop at any time. You can also withdraw, now or
  after finishing, for as long as we hold your ID. Your answers are then erased.
"""

_RETENTION = """\
- **How long:** we erase your ID within {period} of your taking part. Your answers are kept after that,
  as research data.
"""

_KEPT = (
    "your answers and how long each page took, under a random code. If you came from\n  Prolific, your "
    "Prolific ID is kept apart from them, so that we can pay you. We do not store your IP address.\n"
    f"  {_TYPING}"
)

_INSTRUCTIONS = """\
A program has put {items} into groups. The {items} in a group should have something in common: a subject
(such as gardening), an event (such as one election), or a way of writing (such as giving advice).
The program makes mistakes, so some may not belong.

1. **Read all the titles.** If a title leaves you unsure, {read}.
2. **Exclude what does not belong.** Decide what unites the most {items}, and {exclude}.
   If they all belong, exclude none.
3. {naming}
4. **Rate how it went.** Say how far you agree with a few short statements.

We want your own view, so there is no need to look anything up. **{no_ai}**
"""

_NAME = "Say in a few words what the remaining {items} share, such as “Rail strikes” or “Letters of advice”."
_NAMING = {
    "FT": f"**Name the group.** {_NAME}",
    "UF": "**Say what unites them:** an *event*, which happened at a particular time; a *theme*, which is "
    f"not tied to a time; or something *other*, such as tone or style. **Then name the group.** {_NAME} "
    "If you like, add a comment on what you excluded.",
    "TAX": f"**Choose the category** that suits the group best. **Then name the group.** {_NAME}",
}
_FEATURES = {
    "Event": "It happened at a particular time",
    "Theme": "A subject that is not tied to a time",
    "Other": "Something else, such as tone or style",
}


class Gestures(NamedTuple):
    """The instructions' words for reading and excluding a document, which depend on the survey tool."""

    read: str = "select it to read the text"
    exclude: str = "tick *Exclude* on the others"


OWN_GESTURES = Gestures()


@dataclass(frozen=True)
class Condition:
    """An instruction set, with the questions that it asks about each sample."""

    name: str
    instructions: str
    """Markdown."""
    exclusion_question: str
    name_question: str
    statements: Mapping[str, str]
    category_question: str = "Which category suits the group best?"
    categories: Mapping[str, str] = field(default_factory=dict)
    """Each with its hint, which may be empty. Without categories, the question is not asked."""
    comment_question: str | None = None


def condition(settings: Settings, name: str, gestures: Gestures = OWN_GESTURES) -> Condition:
    """Return the instruction set called `name`, in the study's own words."""
    built_in = _built_in(settings.survey, name, gestures)
    own = settings.instructions.get(name)
    if own is None:
        return built_in
    commented = built_in.comment_question is not None if own.comment is None else own.comment
    return replace(
        built_in,
        instructions=own.text or built_in.instructions,
        name_question=own.name_question or built_in.name_question,
        category_question=own.category_question or built_in.category_question,
        categories=built_in.categories if own.categories is None else dict.fromkeys(own.categories, ""),
        comment_question=_comment_question(settings.survey) if commented else None,
    )


def _built_in(survey: SurveySettings, name: str, gestures: Gestures) -> Condition:
    items = survey.plural
    naming = _NAMING.get(name, _NAMING["FT"]).format(items=items)
    plain = Condition(
        name=name,
        instructions=_INSTRUCTIONS.format(items=items, naming=naming, no_ai=NO_AI, **gestures._asdict()),
        exclusion_question=f"Which {items} do not belong with the rest?",
        name_question="What would you call this group?",
        statements=statements(survey),
    )
    if name == "UF":
        return replace(
            plain,
            category_question=f"What unites the remaining {items}?",
            categories=_FEATURES,
            comment_question=_comment_question(survey),
        )
    if name == "TAX":
        return replace(plain, categories=dict.fromkeys(survey.taxonomy, ""))
    return plain


def _comment_question(survey: SurveySettings) -> str:
    return f"Why did you exclude those {survey.plural}?"


def statements(survey: SurveySettings) -> dict[str, str]:
    """Return the statements to rate, by key: the paper's four, then the study's own."""
    paper = {key: text.format(items=survey.plural) for key, text in PAPER_STATEMENTS.items()}
    return paper | dict(survey.statements)


def title(survey: SurveySettings) -> str:
    return survey.title or f"Do these groups of {survey.plural} make sense?"


def consent(survey: SurveySettings, kept: str | None = None) -> str:
    """Return the consent text, as Markdown. `kept` says what is stored, where another tool runs the survey.

    Our own survey counts keys and pasting, so it adds that to a study's own text too.
    """
    if not survey.consent:
        return _CONSENT.format(items=survey.plural, no_ai=NO_AI, kept=kept or _KEPT) + _terms(survey)
    return survey.consent if kept else f"{survey.consent.rstrip()}\n\n{NO_AI} {_TYPING}\n"


def _terms(survey: SurveySettings) -> str:
    """Return the consent's lines on the retention period and the legal basis, for those that are given."""
    text = ""
    if survey.retention_months:
        text += _RETENTION.format(period=counted(survey.retention_months, "month"))
    if survey.legal_basis:
        text += f"- **Legal basis:** {' '.join(survey.legal_basis.split()).removesuffix('.')}.\n"
    return text


def missing_terms(survey: SurveySettings) -> list[str]:
    """Return the keys that the default consent should state and lacks. A study's own text needs none."""
    keys = () if survey.consent else ("retention_months", "legal_basis")
    return [key for key in keys if getattr(survey, key) is None]


def minutes(settings: Settings, pages: int) -> int:
    """Return the time estimate for a seat of `pages` pages, controls included."""
    return settings.prolific.minutes or math.ceil(pages * MINUTES_PER_PAGE)


@lru_cache(maxsize=256)
def to_html(markdown: str) -> str:
    """Render a study's Markdown. Tags in it stay text, and images are off since pages load nothing remote."""
    from markdown_it import MarkdownIt

    return str(MarkdownIt("commonmark", {"html": False}).disable("image").render(markdown))
