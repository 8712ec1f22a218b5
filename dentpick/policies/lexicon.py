"""The phrases that the grammar knows, each with its role and meaning."""

from enum import StrEnum


class Role(StrEnum):
    """One letter each, so that a sentence's roles can be matched by a regular expression."""

    PICK = "p"
    PUT = "m"
    UP = "u"
    ARTICLE = "a"
    SHAPE = "s"
    NOUN = "n"  # names no shape
    CONDITION = "c"  # before the noun or after "that is"
    DAMAGE = "d"  # after "with"
    NOT = "x"
    WITH = "w"
    WITHOUT = "o"
    THAT_IS = "t"
    SIDE = "l"
    EXTREME = "e"
    SIDE_NOUN = "z"
    AT = "i"
    TO = "j"
    FROM = "f"
    OF_TABLE = "q"
    BIN = "b"
    AND = "y"
    IT = "r"
    CONSTRAINT = "k"
    FILLER = "_"


_PHRASES: dict[Role, dict[str, str]] = {
    Role.PICK: {"": "pick, grab, grasp, take, get, lift, fetch, select, choose, pick out, pickup, grip"},
    Role.PUT: {
        "": "put, place, move, drop, set, bring, carry, transfer, deposit, throw, toss, pick and place"
    },
    Role.UP: {"": "up, down"},
    Role.ARTICLE: {"": "the, a, an, any, some, any one, a single"},
    Role.SHAPE: {
        "cone": "cone, conical",
        "cube": "cube, cubic, cubical",
        "cylinder": "cylinder, cylindrical",
        "prism": "prism, rectangular prism, cuboid, rectangular block, rectangular",
    },
    Role.NOUN: {
        "": "part, workpiece, work piece, object, piece, item, one, thing, anything, something, component"
    },
    Role.CONDITION: {
        "defective": "defective, damaged, faulty, flawed, bad",
        "clean": "clean, good, intact, flawless, undamaged, perfect, nondefective, defect free, damage free",
        "dent": "dented",
        "scratch": "scratched",
    },
    Role.DAMAGE: {
        "defective": "defect, defects, damage, flaw, flaws, surface defect, surface defects",
        "dent": "dent, dents",
        "scratch": "scratch, scratches",
    },
    Role.NOT: {"": "not, non, no"},
    Role.WITH: {"": "with, that has, which has, having"},
    Role.WITHOUT: {"": "without, free of, free from, that does not have, which does not have"},
    Role.THAT_IS: {"": "that is, which is, located, that is located"},
    Role.SIDE: {
        "left": "left, left hand, far left",
        "right": "right, right hand, far right",
        "center": "center, centre, middle, central",
        "front": "front",
        "back": "back, rear",
    },
    Role.EXTREME: {
        "left": "leftmost, left most",
        "right": "rightmost, right most",
        "front": "frontmost, front most, nearest, closest",
        "back": "backmost, rearmost, farthest, furthest",
    },
    Role.SIDE_NOUN: {"": "side, area, zone, region"},
    Role.AT: {"": "on, in, at"},
    Role.TO: {"": "to, into, onto, inside, over to, in to"},
    Role.FROM: {"": "from"},
    Role.OF_TABLE: {"": "of the table, on the table, from the table, off the table"},
    Role.BIN: {"bin": "bin, reject bin, scrap bin, waste bin"},
    Role.AND: {"": "and, then"},
    Role.IT: {"": "it"},
    Role.CONSTRAINT: {
        "gentle": "gently, carefully, slowly",
        "stable_grasp": "stably, securely, with a stable grasp, with a stable grip",
        "collision_free": "safely, without collision, without collisions, without colliding, "
        "avoiding collision, avoiding collisions, avoid collision, avoid collisions, "
        "without hitting anything",
        "avoid_defects": "without touching the defect, without touching the damage, "
        "without gripping the defect, without gripping the damage, avoiding the defect, avoiding the damage",
    },
    Role.FILLER: {
        "": "please, kindly, now, right now, can you, could you, would you, for me, thanks, thank you"
    },
}

Lexicon = dict[tuple[str, ...], tuple[Role, str]]
LEXICON: Lexicon = {
    tuple(phrase.split()): (role, meaning)
    for role, meanings in _PHRASES.items()
    for meaning, phrases in meanings.items()
    for phrase in phrases.split(", ")
}
