"""Simulated participants: they pick a subject on each page, keep what shares it, and sometimes slip."""

import csv
import random
from collections import Counter
from functools import cache
from pathlib import Path

from ciphe.judgments import Rating
from ciphe.service.demo.walker import Fields, Page

NEWS = Path(__file__).with_name("news.csv")
NAMES = ("{}", "{}", "{} news", "the {}", "stories about {}", "{} updates", "reports on {}")
MIXED_NAMES = ("general news", "local news", "miscellaneous", "nothing in common", "odd stories", "culture")
# By a word of the subject: a wider name that takes in its neighbours, the category, and the UF choice.
TOPICS = {
    "ferry": ("transport strikes", "Business & Finance", "Event"),
    "football": ("sport", "Sports", "Event"),
    "flood": ("extreme weather", "Weather", "Event"),
    "moon": ("space travel", "Science", "Event"),
    "bridge": ("protests", "Politics", "Event"),
    "wind": ("energy", "Environment", "Theme"),
    "power": ("energy", "Personal Finance", "Theme"),
    "hospital": ("hospital troubles", "Politics", "Theme"),
    "cyberattack": ("hacking", "Crime", "Theme"),
    "breaches": ("hacking", "Technology", "Theme"),
    "advice": ("everyday advice", "Lifestyle", "Other"),
    "tips": ("everyday advice", "Home & Garden", "Other"),
    "beekeeping": ("bees", "Environment", "Theme"),
    "interest": ("banking", "Business & Finance", "Theme"),
}


@cache
def _subjects() -> dict[str, str]:
    with NEWS.open(encoding="utf-8", newline="") as file:
        return {row["title"]: row["subject"] for row in csv.DictReader(file)}


class Reader:
    def __init__(self, rng: random.Random, *, excludes: bool = True) -> None:
        """Make a simulated participant. Without `excludes` they misread the task, and keep everything."""
        self.rng = rng
        self.excludes = excludes
        self.breadth = rng.uniform(0.1, 0.8)
        self.slip = rng.uniform(0, 0.05)

    def answer(self, page: Page) -> Fields:
        rng = self.rng
        subjects = {title: _subjects()[title] for title in sorted(page.documents)}
        counts = Counter(subjects.values())
        [subject] = rng.choices(list(counts), [count**3 for count in counts.values()])
        topics = [TOPICS[word] for word in subject.split() if word in TOPICS]

        if max(counts.values()) == 1 or not topics:
            kept = {title for title in subjects if rng.random() < 0.55}
            name, choices, ease = rng.choice(MIXED_NAMES), {"Other"}, 0.8
        else:
            wider, *its_choices = rng.choice(topics)
            if rng.random() < self.breadth:
                words = {word for word, topic in TOPICS.items() if topic[0] == wider}
                kept = {title for title, its in subjects.items() if words.intersection(its.split())}
            else:
                kept = {title for title, its in subjects.items() if subject in its}
            name = wider if any(subjects[title] != subject for title in kept) else subject
            name, choices = rng.choice(NAMES).format(name), set(its_choices)
            ease = 1.4 + 2.2 * len(kept) / len(subjects)

        out = [title for title in subjects if (title in kept) == (rng.random() < self.slip)]
        fields = {field: self._rating(ease) for field in page.options}
        fields["rating-comprehension"] = self._rating(3.4)
        fields["rating-knowledge"] = self._rating(2.2)
        if "category" in page.options:
            fields["category"] = next(option for option in page.options["category"] if option in choices)
        excluded = [page.documents[title] for title in out if self.excludes]
        return {**fields, "name": name.capitalize(), "excluded": excluded}

    def _rating(self, usual: float) -> str:
        return list(Rating)[min(max(round(self.rng.gauss(usual, 0.7)), 0), len(Rating) - 1)]
