"""How long scoring takes, with intervals, for 300 clusters whose names are already embedded.

Fails if `ciphe score` takes 2 s on 6,000 judgments, or over twelve times as long on ten times as many.
The first run embeds some 3,000 names into CIPHE_HOME.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import simulated_clusters as simulated

import ciphe

CLUSTERS = 300
FIELDS = ("participant", "cluster", "shown", "excluded", "name", "ratings", "simulated")


def judgments(per_sample):
    """Four samples a cluster and ten pages a participant, not yet screened, with each cluster's own names."""
    rng, scenario = np.random.default_rng(1), simulated.SCENARIOS["mixed"]
    page = np.arange(CLUSTERS * 4 * per_sample)
    sample, participant = page // per_sample, page % (len(page) // 10)
    samples = simulated.draw_samples(rng, scenario, CLUSTERS * 4)
    people = simulated.draw_participants(rng, scenario, len(page) // 10)
    answers = simulated.judge(rng, scenario, samples, people, sample, participant)
    made = simulated.as_judgments(answers, sample // 4, sample, participant)
    return [replace(j, name=f"{j.name} in region {j.cluster}", verdict=None) for j in made]


def timed(work):
    """Return the least wall and CPU seconds of three runs."""

    def cpu():
        usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(used.ru_utime + used.ru_stime for used in usage)

    runs = []
    for _ in range(3):
        wall, used = time.perf_counter(), cpu()
        work()
        runs.append((time.perf_counter() - wall, cpu() - used))
    return np.min(runs, axis=0)


def measure(per_sample, path):
    answers = judgments(per_sample)
    path.write_text("".join(json.dumps({key: getattr(j, key) for key in FIELDS}) + "\n" for j in answers))

    def command(output_format):
        arguments = [Path(sys.executable).with_name("ciphe"), "score", path, "--format", output_format]
        return lambda: subprocess.run(arguments, check=True, capture_output=True)

    command("json")()  # Embeds in another process, so that this one stays free of torch.
    times = {
        "ciphe.score()": timed(lambda: ciphe.score(answers)),
        "ciphe score --format json": timed(command("json")),
        "ciphe score": timed(command("table")),
    }
    for name, (wall, cpu) in times.items():
        print(f"| {len(answers):,} | `{name}` | {wall:.2f} | {cpu:.2f} |", flush=True)
    return np.array([cpu for _, cpu in times.values()])


def main():
    print("| Judgments | Through | Wall (s) | CPU (s) |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        small, large = (measure(per_sample, Path(folder, "judgments.jsonl")) for per_sample in (5, 50))
    print(f"\nTen times the judgments take at most {max(large / small):.1f} times the CPU time.")
    return int(max(small) >= 2 or max(large / small) > 12)


if __name__ == "__main__":
    sys.exit(main())
