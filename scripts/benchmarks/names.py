"""Calibrates λ for the multilingual models, and measures A_name and the choice of model by language.

λ is set so that unrelated names score what they do in English by the paper's model. It is tuned on six
topics in eight languages, and tried on six other topics in the other languages. Name further models as
arguments to calibrate them too. Fails if a λ in `ciphe.name_models` is not the one that this finds.
"""

import sys
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from ciphe.embeddings import embed
from ciphe.languages import mostly_english
from ciphe.name_models import DEFAULT_MODEL, LAMBDAS, MULTILINGUAL_MODEL

TUNED_ON = ("de", "es", "pl", "tr", "ru", "hi", "ja", "ko")


def read_names():
    """Return each language's lines, each as topics with their names."""
    lines = defaultdict(list)
    for line in Path(__file__).with_name("names_by_language.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            language, _, topics = line.partition(": ")
            lines[language].append([topic.split("; ") for topic in topics.split(" | ")])
    return lines


def cosines(topics, model):
    """Return the mean cosine between names of different topics, and between names of the same."""
    vectors = embed([name for names in topics for name in names], model)
    topic = np.repeat(np.arange(len(topics)), [len(names) for names in topics])
    same, all_pairs = topic[:, None] == topic, vectors @ vectors.T
    return np.array([all_pairs[~same].mean(), all_pairs[same & ~np.eye(len(topic), dtype=bool)].mean()])


def a_name(cosine, lambda_):
    return (cosine - lambda_) / (1 - lambda_)


def calibrate(lines, model):
    target = a_name(cosines(lines["en"][0], DEFAULT_MODEL)[0], LAMBDAS[DEFAULT_MODEL])
    unrelated = np.mean([cosines(lines[language][0], model)[0] for language in TUNED_ON])
    return round(float((unrelated - target) / (1 - target)), 2)


def taken_for_english(topics):
    """Return the share of all sets of five unrelated names that would get the paper's model."""
    return np.mean([mostly_english(names) for names in product(*topics[:5])])


def main(others):
    lines = read_names()
    found = {model: calibrate(lines, model) for model in (MULTILINGUAL_MODEL, *others)}
    for model, lambda_ in found.items():
        print(f"λ = {lambda_} for {model}")
    lambdas = {DEFAULT_MODEL: LAMBDAS[DEFAULT_MODEL], **found}
    print("\nA_name of unrelated names, and of names that mean the same:\n")
    print(f"| Language | Taken for English | {' | '.join(lambdas)} |\n{'| --- ' * (len(lambdas) + 2)}|")
    for language, (*_, topics) in lines.items():
        if language not in TUNED_ON:
            scores = (a_name(cosines(topics, model), lambda_) for model, lambda_ in lambdas.items())
            cells = " | ".join(f"{unrelated:.2f}, {same:.2f}" for unrelated, same in scores)
            print(f"| {language} | {taken_for_english(topics):.0%} | {cells} |")
    return int(any(abs(LAMBDAS.get(model, lambda_) - lambda_) > 0.015 for model, lambda_ in found.items()))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
