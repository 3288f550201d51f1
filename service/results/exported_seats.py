"""Which of a study's seats go into a survey for another tool."""

from dataclasses import replace

from sqlalchemy.orm import Session

from ciphe.design import Design, Round
from ciphe.service.storage.models import Study
from ciphe.service.survey import seats


def design_of(session: Session, study: Study) -> Design:
    """Return the design with only its empty seats, if it has several rounds and some seat is empty.

    The other tool cannot know which seats are filled, and would deal those of earlier rounds out again.
    """
    filled = {seat for seat, holders in seats.holders(session, study).items() if holders.finished}
    design, empty = study.design, seats.offered(session, study) - filled
    if len(design.rounds) == 1 or not empty:
        return design
    rounds = {
        number: Round(each.samples, {id: seat for id, seat in each.seats.items() if id in empty})
        for number, each in design.rounds.items()
    }
    return replace(design, rounds=rounds)


def notes(study: Study, exported: Design) -> list[str]:
    """Say which seats the survey lacks."""
    said = []
    if filled := len(study.design.seats) - len(exported.seats):
        said.append(f"The survey has only the seats that still need people, and leaves out {filled:,}.")
    if study.settings.goal:
        said.append("A study with a goal goes in rounds. Import the answers, and export again for the next.")
    return said
