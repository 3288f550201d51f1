"""Simulated honest and junk participants, who know each document's true subject. The names are model-written.

Honest people are as noisy as those of the ProxAnn study, whose leniency has SD 0.20 and whose single
decisions have SD 0.38. That is read in two ways, each for half of them: as an error that is added before a
cut at one half, or as the SD of the decision itself. The first gets one plain decision in eight wrong, and
the second one in five.
"""

import string
from collections import Counter
from collections.abc import Callable
from itertools import compress, cycle
from typing import NamedTuple

LENIENCY, ERROR = 0.20, 0.38
SLIP = 0.175  # A coin with this chance has SD 0.38.

# The thresholds were chosen on other lists than these.
# By subject: a terse name, a broad one, and names in other languages.
NAMES = {
    "Ancient history and mythology": "myths|the distant past|oudheid|древний мир|고대 역사",
    "Architecture": "churches|construction|arquitetura|建筑|العمارة",
    "Astronomy": "planets|the sky|rymden|космос|宇宙",
    "Birds": "bird|fauna|uccelli|птахи|طيور",
    "British monarchs": "kings|rulers|englische Könige|英国国王|ملوك بريطانيا",
    "Chemical elements": "metals|science class|éléments chimiques|химические элементы|원소",
    "Countries": "states|the world|Länder|χώρες|देश",
    "Dinosaurs": "fossils|prehistoric life|dinosaurios|공룡|ديناصورات",
    "Films": "cinema|pop culture|filmler|фильмы|电影",
    "Food and agriculture": "crops|nutrition|jedzenie|еда|食べ物",
    "Geology": "earth|natural science|geologia|地质|γεωλογία",
    "Health and medicine": "diseases|being ill|sairaudet|болезни|健康",
    "Insects, reptiles and fish": "bugs and fish|creatures|animais|حيوانات|곤충과 물고기",
    "Languages": "dialects|communication|Sprachen|语言|भाषाएँ",
    "Mammals": "beasts|zoo|mammifères|포유류|ссавці",
    "Mathematics": "math|numbers and logic|wiskunde|математика|رياضيات",
    "Military history": "battles|conflict|Kriege|战争|حروب",
    "Musical genres and events": "genres|the arts|musique|музыка|음악",
    "Novels": "fiction|reading|Bücher|книги|روايات",
    "Places in Great Britain": "England|geography|città inglesi|英国城市|Англия",
    "Places in North America": "cities|locations|villes américaines|アメリカの都市|미국 도시",
    "Plants": "botany|green things|plantas|φυτά|पौधे",
    "Railways": "rail|getting around|Eisenbahn|поезда|火车",
    "Sports people": "players|celebrities|sportifs|运动员|رياضيون",
    "Storms": "cyclones|natural disasters|huracanes|шторма|태풍",
    "Television": "shows|media|Fernsehserien|テレビ番組|сериалы",
    "US presidents": "POTUS|leaders|présidents américains|президенты США|미국 대통령",
    "Writers": "poets|famous lives|Schriftsteller|作家|كتّاب",
}
WORDINGS = ("{}", "{}", "all about {}", "{}, I think", "texts on {}", "{} of various sorts")
STYLES = ("advice", "life stories", "dictionary entries", "neutral tone", "explainers", "textbook writing")
NOTHING = ("nothing in common", "no real link", "mixed bag", "can't see a theme", "nada en común", "разное")

GENERIC = (
    "Various subjects", "articles", "assorted items", "Different stuff", "Everything", "Some facts",
    "subjects", "Online pages", "a collection", "details", "All sorts", "no idea", "dunno", "fine",
    "verschiedenes",
)  # fmt: skip
UNRELATED = (
    "Baking", "Mortgages", "Hair care", "Board games", "Motorbikes", "Weddings", "Job hunting", "Meditation",
    "Laptops", "Camping gear", "Kitchen design", "Toddlers", "Online banking", "Jewellery", "Plumbing",
)  # fmt: skip


class Seen(NamedTuple):
    """What a person knows of a page."""

    subjects: list[str]
    control: bool

    @property
    def subject(self):
        return Counter(self.subjects).most_common(1)[0][0]

    @property
    def mixed(self):
        return self.subjects.count(self.subject) <= 3


class Person(NamedTuple):
    """Each part is made for one person from a random generator, and then called for each page."""

    ticks: Callable
    names: Callable
    typing: str | None = "keyboard"
    """Or "dictation", "paste", or `None` for a browser without scripts."""
    one_rating: bool = False

    def answerer(self, rng, subjects):
        """Return the function that fills in their pages for a `Walker`. `subjects` is by title."""
        ticks, names = self.ticks(rng), self.names(rng)

        def answer(page):
            seen = Seen([subjects[title] for title in page.documents], "Save and finish" in page.html)
            name = names(seen)
            fields = {
                key: its[3 if self.one_rating else rng.randint(1, 4)] for key, its in page.options.items()
            }
            if self.typing:
                fields["keys"] = len(name) if self.typing == "keyboard" else 0
                fields["pasted"] = len(name) if self.typing == "paste" else 0
            return fields | {"name": name, "excluded": list(compress(page.documents.values(), ticks(seen)))}

        return answer


def noisy(rng):
    leniency, cuts = rng.gauss(0, LENIENCY), rng.random() < 0.5

    def excludes(fits):
        if cuts:
            return fits + leniency + rng.gauss(0, ERROR) < 0.5
        return rng.random() > (1 - SLIP if fits else SLIP) + leniency

    return lambda page: [excludes(its == page.subject) for its in page.subjects]


def at_random(rate):
    return lambda rng: lambda page: [rng.random() < rate for _ in page.subjects]


def first_two(rng):
    return lambda page: [position < 2 for position in range(len(page.subjects))]


def all_on_the_control(rng):
    careful = noisy(rng)
    return lambda page: [True] * len(page.subjects) if page.control else careful(page)


def honest(word):
    """Name each page's subject by `word`, or say that a mixed page has none."""

    def names(rng):
        nothing = rng.choice(NOTHING)
        return lambda page: nothing if page.mixed and rng.random() < 0.7 else word(rng, page.subject)

    return names


def _listed(subject):
    return NAMES.get(subject, "|".join([subject] * 5)).split("|")


def _misspelt(rng, subject):
    def slip(word):
        at = rng.randrange(1, len(word) - 1)
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        return rng.choice(
            [head + tail, head + tail[0] + letter + tail[1:], head + rng.choice("aeiou") + tail]
        )

    name = rng.choice([subject, _listed(subject)[0]]).lower()
    return " ".join(slip(word) if len(word) > 4 else word for word in name.split())


plain = honest(lambda rng, subject: rng.choice(WORDINGS).format(subject))
terse = honest(lambda rng, subject: _listed(subject)[0])
broad = honest(lambda rng, subject: _listed(subject)[1])
foreign = honest(lambda rng, subject: rng.choice(_listed(subject)[2:]))
misspelt = honest(_misspelt)
of_style = honest(lambda rng, subject: rng.choice(STYLES) if rng.random() < 0.7 else subject)


def mashed(rng):
    return lambda page: "".join(rng.choices("asdfghjkl", k=rng.randint(4, 10)))


def random_letters(rng):
    def word():
        return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 8)))

    return lambda page: " ".join(word() for _ in range(rng.randint(1, 2)))


def repeated(rng):
    return lambda page: rng.choice("axzq.1") * rng.randint(1, 6)


def syllables(rng):
    return lambda page: "".join(rng.choice("bdfgklmnprtvz") + rng.choice("aeiou") for _ in range(3))


def one_generic(rng):
    name = rng.choice(GENERIC)
    return lambda page: name


def rotating(names):
    return lambda rng: lambda page: rng.choice(names)


def any_of(*parts):
    return lambda rng: rng.choice(parts)(rng)


def half(careful, careless):
    """Work with care on every other page, and not on the control."""

    def part(rng):
        turns, one, other = cycle([True, False]), careful(rng), careless(rng)
        return lambda page: one(page) if next(turns) and not page.control else other(page)

    return part


random_ticks = any_of(*map(at_random, (0.1, 0.2, 0.3, 0.5, 0.7)))
gibberish = any_of(mashed, random_letters, repeated)
generic = any_of(one_generic, rotating(GENERIC))
junk_names = any_of(gibberish, generic, rotating(UNRELATED))

HONEST = {
    "plain names": Person(noisy, plain),
    "terse, no scripts": Person(noisy, terse, None),
    "broad names": Person(noisy, broad),
    "misspelt": Person(noisy, misspelt),
    "other languages, input method": Person(noisy, foreign, "dictation"),
    "names of a style": Person(noisy, of_style),
    "dictated": Person(noisy, plain, "dictation"),
    "pasted": Person(noisy, terse, "paste"),
}
JUNK = {
    "ticks all on the control, junk names": Person(all_on_the_control, junk_names),
    "ticks everything": Person(at_random(1), any_of(plain, junk_names)),
    "excludes nothing": Person(at_random(0), any_of(plain, junk_names)),
    "straight-liner": Person(first_two, one_generic, one_rating=True),
    "random ticks, gibberish": Person(random_ticks, gibberish),
    "random ticks, made-up words": Person(random_ticks, syllables),
    "random ticks, generic names": Person(random_ticks, generic),
    "random ticks, unrelated names": Person(random_ticks, rotating(UNRELATED)),
    "careful ticks, gibberish": Person(noisy, gibberish),
    "careful ticks, generic names": Person(noisy, generic),
    "junk on half the pages": Person(half(noisy, random_ticks), half(plain, junk_names)),
}
HALF_JUNK = {
    "random ticks, true names": Person(random_ticks, plain),
    "careful ticks, unrelated names": Person(noisy, rotating(UNRELATED)),
    "ticks all on the control, true names": Person(all_on_the_control, plain),
}
"""Each has one fault, which an honest person could have too."""
