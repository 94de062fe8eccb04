"""Assembles the rows that the starter learns from and is scored on.

Usage: python3 rows.py DATA OUT, where DATA holds the public sets as the model card lists them.
"""

import csv
import json
import random
import re
import sys
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

ARGUMENTS = 5000
RATIONALE_ROWS = 240
REHEARSED = 1500
SEMEVAL = {
    "Atheism": "atheism",
    "Hillary Clinton": "hc",
    "Feminist Movement": "fm",
    "Legalization of Abortion": "la",
    "Donald Trump": "dt",
}
OPPOSITE = {"favor": "against", "against": "favor"}
FIRST_NAMES = "Ana Ben Chris Dana Eli Femi Grace Hugo Ines Jamie Kim Lee Maria Noor Omar Pat Robin Sam Tom Wei".split()
LAST_NAMES = "Abbey Baker Costa Dunn Evans Fox Gupta Hale Ito Jensen Kane Lopez Moss Novak Okoye Price Reid Shaw".split()
YES = ["Yes", "yes", "Yes.", "Yeah", "Absolutely", "Definitely", "I agree", "Of course", "YES!", "yep", "Sure"]
NO = ["No", "no", "No.", "Nope", "Absolutely not", "No way", "I disagree", "Never", "NO!", "nah", "Certainly not"]
UNSURE = ["Not sure", "Don't know", "No opinion", "Maybe", "It depends", "Unsure", "I don't mind either way"]


class Row(NamedTuple):
    text: str
    target: str
    stance: str
    context: str = ""


def read(path: Path, encoding: str = "utf-8") -> list[dict[str, str]]:
    with path.open(encoding=encoding) as file:
        return list(csv.DictReader(file))


def vast(data: Path) -> list[Row]:
    """A repeated pair counts once, with its most common label. A tie is left out."""
    votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for row in read(data / "vast/train.csv"):
        votes[row["text"], row["target"]]["unrelated" if row["synthetic_neutral"] == "1" else row["stance"]] += 1
    ranked = ((pair, counts.most_common(2) + [("", 0)]) for pair, counts in votes.items())
    return [Row(*pair, best[0][0]) for pair, best in ranked if best[0][1] > best[1][1]]


def wordings(claim: str) -> list[tuple[str, bool]]:
    """Other ways to put a claim as a target, each with whether it keeps the stance."""
    if found := re.fullmatch(r"We should (\w+) (.*)", claim):
        verb, thing = found.groups()
        doing = {"ban": "banning", "stop": "stopping"}.get(verb, verb.removesuffix("e") + "ing")
        others = [(f"We should not {verb} {thing}", False), (f"{doing} {thing}", True)]
        if verb in ("abandon", "abolish", "ban", "cancel", "end", "prohibit", "stop"):
            others += [(thing, False)] * 2
        return others + [(thing, True)] * (verb in ("adopt", "introduce"))
    if found := re.fullmatch(r"(.*) (?:should be (?:banned|abandoned)|brings more harm than good)", claim):
        return [(found[1], False)]
    return [(claim.replace("should", "should not"), False)]


def argq(data: Path, dice: random.Random) -> list[Row]:
    """Arguments on their claim as it is, reworded or reversed, or on another claim; and bare answers to a claim."""
    arguments = dice.sample(read(data / "argq/train.csv"), ARGUMENTS)
    claims = sorted({row["target"] for row in arguments})
    rows = []
    for row in arguments:
        target, keeps = dice.choice(wordings(row["target"])) if dice.random() < 0.5 else (row["target"], True)
        other = dice.choice(claims)
        if dice.random() < 0.12 and not set(other.lower().split()[3:]) & set(row["target"].lower().split()):
            rows.append(Row(row["text"], dice.choice([other, wordings(other)[-1][0]]), "unrelated"))
        else:
            rows.append(Row(row["text"], target, row["stance"] if keeps else OPPOSITE[row["stance"]]))
    for claim in (claim for claim in claims if claim.startswith("We should")):
        questions = [f"Should we{claim[9:]}?", f"Do you agree that we should{claim[9:]}?", f"{claim}."]
        for answers, stance in [(YES, "favor"), (NO, "against")] * 3 + [(UNSURE, "neutral")]:
            target, keeps = dice.choice([(claim, True), *wordings(claim)])
            stance = stance if keeps else OPPOSITE.get(stance, stance)
            rows.append(Row(dice.choice(answers), target, stance, dice.choice(questions)))
    return rows


def semeval(data: Path, target: str) -> list[Row]:
    files = (read(data / f"semeval2016/StanceDataset-{part}.csv", "latin-1") for part in ("train", "test"))
    rows = (row for file in files for row in file if row["Target"] == target)
    stances = {"FAVOR": "favor", "AGAINST": "against", "NONE": "neutral"}
    return [Row(row["Tweet"].replace("#SemST", "").strip(), target, stances[row["Stance"]]) for row in rows]


def climate(data: Path) -> list[Row]:
    rows = semeval(data, "Climate Change is a Real Concern")
    off_topic = (row.stance == "neutral" and not re.search("climate|warming", row.text, re.I) for row in rows)
    return [row._replace(stance="unrelated") if off else row for row, off in zip(rows, off_topic)]


def written(folder: str, dice: random.Random) -> tuple[list[Row], list[Row]]:
    """The model-written rows, as those to learn from and those of the topics that are held out."""
    parts: tuple[list[Row], list[Row]] = ([], [])
    for path in sorted(Path(__file__).parent.glob(f"{folder}/*.jsonl")):
        for line in path.read_text("utf-8").splitlines():
            entry, names = json.loads(line), {}
            for who, first, last in zip("ABC", dice.sample(FIRST_NAMES, 3), dice.sample(LAST_NAMES, 3)):
                names |= {who: f"{first} {last}", f"{who}f": first, f"{who}l": last, f"{who}h": first + last}

            def named(text: str) -> str:
                return re.sub(r"\{([ABC][flh]?)\}", lambda found: names[found[1]], text)

            part = parts[zlib.crc32(entry["topic"].encode()) % 14 == 0]
            for target, label in entry["labels"].items():
                part.append(Row(named(entry["text"]), named(target), label, named(entry.get("context", ""))))
    return parts


def main(data: Path, out: Path) -> None:
    dice = random.Random(0)
    taught, held_out = written("written", dice)
    train = vast(data) + argq(data, dice) + climate(data) + taught
    files = {"train": train, "written-dev": held_out}
    files["rationales"] = dice.sample([row for row in train if len(row.text) < 400], RATIONALE_ROWS)
    implied, files["implied-dev"] = written("implied", dice)
    files["implied"] = implied + dice.sample(train, REHEARSED)
    for target, name in SEMEVAL.items():
        tweets = files[name] = semeval(data, target)
        shuffled = random.Random(0).sample(tweets, len(tweets))
        files[f"{name}-100"], files[f"{name}-rest"] = shuffled[:100], shuffled[100:]
        files[f"{name}-texts"] = [row._replace(stance="") for row in tweets]
    out.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        with (out / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([Row._fields, *rows])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
