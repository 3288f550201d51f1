"""The survey's task as an oTree app: ten rounds of ten documents, a name and four ratings."""

import json
from pathlib import Path

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models, widgets

SAMPLES = json.loads(Path("samples.json").read_text())
SCALE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


class C(BaseConstants):
    NAME_IN_URL = "task"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 10


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


def rating(label):
    return models.StringField(label=label, choices=SCALE, widget=widgets.RadioSelectHorizontal)


class Player(BasePlayer):
    excluded = models.StringField(blank=True)
    name = models.StringField(label="What would you call this group?")
    comprehension = rating("I can easily comprehend the contents of the articles")
    inclusion = rating("It was easy to choose which articles to include and exclude")
    naming = rating("It was easy to name the group")
    knowledge = rating("I am familiar with the area that I named")


class Sample(Page):
    form_model = "player"
    form_fields = ["excluded", "name", "comprehension", "inclusion", "naming", "knowledge"]  # noqa: RUF012

    @staticmethod
    def vars_for_template(player):
        return {"documents": SAMPLES[player.round_number - 1]}


page_sequence = [Sample]
