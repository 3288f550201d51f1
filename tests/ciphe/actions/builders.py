"""A small study with a cluster for each action. Its titles and names are model-written."""

from ciphe import Answers, Judgment, Verdict

WORDS = {
    "Birds": "Sparrow Eagle Penguin Robin Owl Parrot Heron Pigeon Falcon Swan Duck Finch Crow Gull",
    "Countries": "France Peru Kenya Japan Norway Chile Egypt Canada Nepal Ghana Spain Cuba Iran Fiji",
    "Metals": "Iron Copper Zinc Nickel Cobalt Tungsten Titanium Aluminium Platinum Chromium Lead Tin",
    "Instruments": "Violin Trumpet Piano Cello Flute Oboe Guitar Clarinet Harp Trombone Banjo Tuba Lute Drum",
    "Diseases": "Malaria Measles Cholera Asthma Diabetes Influenza Rabies Tetanus Mumps Polio Leprosy Gout",
    "Strays": "Mortgage Volcano Algebra Sandwich Parliament Bicycle Sonnet Firewall Tennis Cathedral Comet "
    "Wedding Plumbing Origami Subway Karma",
}
BIRDS, COUNTRIES, METALS, INSTRUMENTS, DISEASES, STRAYS = (words.split() for words in WORDS.values())


def judged(label, names, *samples, people=5, **more):
    """Each sample is the documents that everyone keeps, and those that everyone excludes."""
    return [
        Judgment(
            f"{number}-{who}", label, (*kept, *excluded), tuple(excluded), name=names[who % len(names)],
            verdict=Verdict.ACCEPTED, **more,
        )
        for number, (kept, excluded) in enumerate(samples)
        for who in range(people)
    ]  # fmt: skip


def study(**more):
    """Everyone takes the same side of the split cluster. A document's id is its title."""
    countries = ["Countries", "Nations"]
    judgments = [
        *judged("0", ["=Diseases"], (DISEASES[:6], []), (DISEASES[6:], []), **more),
        *judged("1", ["Birds"], (BIRDS[:7], STRAYS[:3]), (BIRDS[7:], STRAYS[3:6]), **more),
        *judged("2", ["Instruments"], (INSTRUMENTS[:7], METALS[:4]), (INSTRUMENTS[7:], METALS[4:8]), **more),
        *judged("3", countries, (COUNTRIES[:4], []), (COUNTRIES[4:7], []), **more),
        *judged("4", countries[::-1], (COUNTRIES[7:11], []), (COUNTRIES[11:], []), **more),
        *judged("5", ["No idea"], (STRAYS[6:7], STRAYS[7:11]), ([], STRAYS[11:]), **more),
        *judged("10", ["Metals"], (METALS[8:], []), people=4, **more),
    ]
    return Answers(judgments, {id: id for judgment in judgments for id in judgment.shown})
