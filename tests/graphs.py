"""Model-written rows with triples and with lists of objects, whose texts follow from templates."""

from random import Random

from tests.toy import unseen_names

WORDING = {"birthPlace": "was born in", "deathPlace": "died in", "employer": "works for"}


def people(count, seed=0):
    random, names = Random(seed), iter(unseen_names(6 * count, seed=seed))
    rows = []
    for _ in range(count):
        triples, sentences = [], []
        for person in [next(names) for _ in range(random.randint(1, 2))]:
            own = [[person, name, next(names)] for name in sorted(random.sample(list(WORDING), random.randint(1, 2)))]
            sentences.append(f"{person} {' and '.join(f'{WORDING[name]} {value}' for _, name, value in own)}.")
            triples += own
        rows.append({"triples": triples, "text": " ".join(sentences)})
    return rows


def matches(count, seed=0):
    random, names = Random(seed), iter(unseen_names(4 * count, seed=seed))
    rows = []
    for _ in range(count):
        players = [{"name": next(names), "goals": random.randint(2, 30)} for _ in range(random.randint(2, 3))]
        if random.random() < 0.3:
            del random.choice(players)["goals"]
        said = [f"{p['name']} scored {p['goals']} goals" if "goals" in p else f"{p['name']} played" for p in players]
        team = next(names)
        rows.append({"team": team, "players": players, "text": f"For {team}, {' and '.join(said)}."})
    return rows
