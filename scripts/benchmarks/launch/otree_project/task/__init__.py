"""The survey's task as an oTree app: ten rounds of ten documents, a name and four ratings."""

import json
from pathlib import Path

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models, widgets

SAMPLES = json.loads(Path("samples.json").read_text())
SCALE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
FIELDS = [*(f"excluded{n}" for n in range(10)), "name", "comprehension", "inclusion", "naming", "knowledge"]


class C(BaseConstants):
    NAME_IN_URL = "task"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 10


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


def tick():
    return models.BooleanField(blank=True, widget=widgets.CheckboxInput)


def rating(label):
    return models.StringField(label=label, choices=SCALE, widget=widgets.RadioSelectHorizontal)


class Player(BasePlayer):
    # oTree has no field for several ticks, so each document has its own.
    excluded0 = tick()
    excluded1 = tick()
    excluded2 = tick()
    excluded3 = tick()
    excluded4 = tick()
    excluded5 = tick()
    excluded6 = tick()
    excluded7 = tick()
    excluded8 = tick()
    excluded9 = tick()
    name = models.StringField(label="What would you call this group?")
    comprehension = rating("I can easily comprehend the contents of the articles")
    inclusion = rating("It was easy to choose which articles to include and exclude")
    naming = rating("It was easy to name the group")
    knowledge = rating("I am familiar with the area that I named")


class Sample(Page):
    form_model = "player"
    form_fields = FIELDS

    @staticmethod
    def vars_for_template(player):
        return {"documents": SAMPLES[player.round_number - 1]}


page_sequence = [Sample]
