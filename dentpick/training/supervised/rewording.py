"""Many ways to say a task, in English and Chinese, so that a network does not learn a dataset's few."""

import random
import re

from dentpick.cell.task import Task, name_words
from dentpick.policies.language import chinese, english
from dentpick.policies.language.roles import Role

WORDINGS, CHINESE_SHARE = 30, 0.25
# Each {slot} is filled from the table again. {word:ROLE:meaning} is one of the grammar's own phrases.
ENGLISH = {
    "order": [
        *["{verb} {a} {it}{end}", "{polite} {verb} {a} {it}{end}", "{word:WANT:} {a} {it}{end}", "{it}"],
        *["{put} {a} {it} {to}{end}", "{polite} {put} {a} {it} {to}{end}", "{it} {to}", "{a} {it} goes {to}"],
        *["{verb} {a} {it} and {put} it {to}{end}", "{verb} {a} {it}, then {put} it {to}{end}"],
        *["{word:DISCARD:} {a} {it}{end}", "{verb} {a} {it} {word:CONSTRAINT:gentle}", "{it} -> {place}"],
    ],
    "verb": ["pick", "pick up", "grab", "get", "take", "{word:PICK:}", "{word:PICK:}"],
    "put": ["put", "place", "move", "drop", "{word:PUT:}", "{word:MOVE:}", "{word:THROW:}"],
    "polite": ["please", "could you", "can you please", "now", "I want you to", "hey,", "go ahead and"],
    "a": ["the", "the", "the", "a", "that", "one", ""],
    "end": ["", "", "", ".", "!", "?", " please", ", thanks", " for me"],
    "to": ["in the {place}", "into the {place}", "to the {place}", "on the {side} side", "to the {side}"],
    "place": [
        "bin",
        "bin",
        "{word:CONTAINER:bin}",
        "reject bin",
        "scrap box",
        "{side}",
        "{side} {word:AREA:}",
    ],
    "side": ["left", "right"],
    "any": ["part", "object", "workpiece", "one", "piece", "item", "thing", "{word:NOUN:}"],
    "shape": ["{kind}", "{kind}", "{word:SHAPE:KIND}", "{word:SHAPE:KIND}", "{word:SHAPED:KIND} {any}"],
    "color": ["{word:COLOR:COLOR} {it}", "{word:COLOR:COLOR} {it}", "{it} that is {word:COLOR:COLOR}"],
    "damaged": ["{word:CONDITION:DEFECT} {it}", "{it} with a {word:DAMAGE:DEFECT}", "{usual} {it}"],
    "defective": ["{damaged}", "{damaged}", "{damaged}", "NG {it}", "reject {it}"],
    "clean": [
        "{word:CONDITION:clean} {it}",
        "{it} {word:NO:} {word:DAMAGE:defective}",
        "good {it}",
        "ok {it}",
    ],
    "location": [
        *[
            "{it} {at} the {word:SIDE:LOCATION}",
            "{it} {at} the {location}",
            "{it} that is {at} the {location}",
        ],
        *[
            "{word:EXTREME:LOCATION} {it}",
            "{word:SIDE:LOCATION} {it}",
            "{it} {at} the {location} {word:AREA:}",
        ],
        *["{it} {at} the {word:EXTREME:LOCATION}", "{it} {farthest}", "{it} {farthest}"],
    ],
    "at": ["on", "at", "in", "from", "over on", "sitting at"],
    "farthest left": ["furthest to the left", "farthest left", "on your left", "on my left"],
    "farthest right": ["furthest to the right", "farthest right", "on your right", "on my right"],
    "farthest center": ["in the middle", "closest to the center", "in the middle of the table"],
    "farthest front": [
        "{word:NEAREST:front} {word:VIEWER:me}",
        "{word:NEAREST:front} to the camera",
        "in front",
    ],
    "farthest back": ["{word:NEAREST:back} from me", "{word:NEAREST:back} from the camera", "farthest away"],
    "relation": [
        "{it} {way} the {anchor}",
        "{it} that is {way} the {anchor}",
        "{it} sitting {way} the {anchor}",
    ],
    "left_of": ["left of", "to the left of", "on the left of", "on the left side of"],
    "right_of": ["right of", "to the right of", "on the right of", "on the right side of"],
    "in_front_of": ["in front of", "just in front of", "ahead of"],
    "behind": ["behind", "just behind", "at the back of", "in back of"],
}
CHINESE = {
    "order": [
        *[
            "{verb}{a}{it}{end}",
            "{polite}{verb}{a}{it}{end}",
            "{word:WANT:}{a}{it}",
            "把{it}{verb}{end}",
            "{it}",
        ],
        *[
            "把{a}{it}{put}到{place}{end}",
            "{polite}将{it}{put}到{place}",
            "{it}{put}{place}",
            "把{it}{word:DISCARD:}",
        ],
        "{verb}{it}，{put}到{place}",
        "{verb}{it}，小心一点",
        "把{it}拿给我",
        "{it}→{place}",
    ],
    "verb": ["拿起", "抓取", "拿", "{word:PICK:}"],
    "put": ["放", "移", "{word:PUT:}", "{word:MOVE:}", "{word:THROW:}"],
    "polite": ["请", "帮我", "麻烦", "请帮忙"],
    "a": ["", "", "那个", "一个"],
    "end": ["", "", "。", "吧", "，谢谢"],
    "place": ["箱子里", "料箱", "废料箱里", "良品区", "不良品区", "托盘上", "左边", "右边", "左侧", "右侧"],
    "any": ["零件", "工件", "那个", "件", "品", "{word:NOUN:}"],
    "shape": ["{word:SHAPE:KIND}", "{word:SHAPE:KIND}", "{word:SHAPED:KIND}的{any}"],
    "color": ["{word:COLOR:COLOR}的{it}", "{word:COLOR:COLOR}{it}"],
    "damaged": [
        "有{word:DAMAGE:DEFECT}的{it}",
        "{word:HAS:}{word:DAMAGE:DEFECT}的{it}",
        "{word:DAMAGE:DEFECT}{it}",
    ],
    "defective": ["{word:CONDITION:defective}的{it}", "不良{it}", "NG{it}", "{damaged}", "{damaged}"],
    "clean": ["{word:CONDITION:clean}的{it}", "没有{word:DAMAGE:defective}的{it}", "合格{it}", "OK{it}"],
    "location": [
        "{word:SIDE:LOCATION}的{it}",
        "{word:EXTREME:LOCATION}的{it}",
        "{word:SIDE:LOCATION}那个{it}",
    ],
    "relation": ["{anchor}{way}的{it}", "在{anchor}{way}的{it}", "{anchor}{way}那个{it}"],
    "left_of": ["左边", "左侧", "的左面"],
    "right_of": ["右边", "右侧", "的右面"],
    "in_front_of": ["前面", "前方", "的前边"],
    "behind": ["后面", "后方", "的背后"],
}
USUAL = {"defective": "defective", "dent": "dented", "scratch": "scratched"}


def rewordings(task: Task) -> list[str]:
    """Always the same ones. The first is the stack's own description, with which it asks about an anchor."""
    rng, texts = random.Random(repr(task)), [task.describe_target()]
    speakers = (
        _Speaker(english.PHRASES | english.NOUNS, ENGLISH, " ", rng),
        _Speaker(chinese.PHRASES, CHINESE, "", rng),
    )
    for _ in range(WORDINGS - 1):
        speaker = speakers[rng.random() < CHINESE_SHARE]
        texts.append(" ".join(speaker.say("order", it=speaker.describe(task)).split()))
    return texts


class _Speaker:
    def __init__(
        self, phrases: dict[Role, dict[str, str]], table: dict[str, list[str]], space: str, rng: random.Random
    ) -> None:
        self._phrases, self._table, self._space, self._rng = phrases, table, space, rng

    def describe(self, task: Task) -> str:
        if task.name:
            it = " ".join(name_words(task.name))
        else:
            it = self.say("any" if task.shape == "any" else "shape", kind=task.shape)
        if task.color:
            it = self.say("color", it=it, color=task.color)
        if task.defect != "any":
            usual = USUAL.get(task.defect, "")
            it = self.say(
                task.defect if task.defect in self._table else "damaged",
                it=it,
                defect=task.defect,
                usual=usual,
            )
        if task.location:
            farthest = self._rng.choice(ENGLISH[f"farthest {task.location}"])
            it = self.say("location", it=it, location=task.location, farthest=self._filled(farthest, {}))
        if task.relation:
            it = self.say(
                "relation",
                it=it,
                way=self.say(task.relation.kind),
                anchor=self.describe(task.relation.anchor),
            )
        return it

    def say(self, slot: str, **given: str) -> str:
        return self._filled(self._rng.choice(self._table[slot]), given)

    def _filled(self, frame: str, given: dict[str, str]) -> str:
        def fill(match: re.Match[str]) -> str:
            if not match[1].startswith("word:"):
                return given.get(match[1]) or self.say(match[1], **given)
            _, role, meaning = match[1].split(":")
            return self._word(Role[role], given[meaning.lower()] if meaning.isupper() else meaning)

        return re.sub(r"\{(.*?)\}", fill, frame)

    def _word(self, role: Role, meaning: str) -> str:
        phrase = self._rng.choice(self._phrases[role].get(meaning, "").split(", "))
        return self._space.join(self._rng.choice(word.split("|")) for word in phrase.split())
