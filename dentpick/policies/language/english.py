"""English phrases by role and meaning. `a|b` gives alternatives for one word, and `a|` makes it optional."""

from dentpick.policies.language import reasons
from dentpick.policies.language.roles import Role

_TABLE = (
    "table|bench|workbench|worktable|tabletop|workspace|desk|scene|view|picture|image|screen|cell|frame"
    "|lot|batch|row|line|group|bunch"
)
_HIT = "hitting|bumping|touching|knocking"
_FLAW = "defect|defects|damage|flaw|damaged"

PHRASES: dict[Role, dict[str, str]] = {
    Role.PICK: {
        "": "swipe, snap up, collecting, retrieving, locating, grasping, gripping, raising, pulling, "
        "seek out, hunt for, pinpoint, clutch, heft, lemme have, pick, picking, pickup, grab, grabbing, "
        "grasp, lift, lifting, fetch, fetching, select, choose, grip, find, locate, look for, search for, "
        "seek, hold, raise, hoist, snag, snatch, nab, pluck, pull, retrieve, collect, gather, extract, "
        "remove, removing, scoop, seize, fish, single out, identify, catch, hand, hand me|over, pass me, "
        "bring me|us, give me|us, gimme, get hold of, take hold of, hold on to, hold onto, hang on to, "
        "go for, round up, pick off, lift off, take off, take away, keep hold of, picked, give, pass the, "
        "nick, yank, clamp, capture, acquire, obtain, procure, pinch, secure, hunt down, track down, dig, "
        "pull off, grab hold of, hang onto, elevate, holding, finding, selecting, choosing, grabbed, "
        "lifted, removed, pulled, fetched, handing me, passing me, giving me, bringing me"
    },
    Role.TAKE: {"": "take, taking, get, getting"},
    Role.PUT: {
        "": "gotta go, whack, slap, rest it|them, return, stage, file, dunk, depositing, deposited, "
        "stored, loaded, put, putting, place, placing, placed, drop, dropping, set, deposit, stick, pop, "
        "lay, load, stow, store, stash, park, pack, plop, plonk, position, leave it|them, go, goes, "
        "belong, belongs, should|must|can go, need|needs|has|have to go, set|put aside, slot, tuck, "
        "unload, lower, dropped, setting, sticking, popping, loading, drop|dropping it|them| off, "
        "end|ends up, dropoff, slip, plunk"
    },
    Role.MOVE: {
        "": "pass it|them, cart, lug, swing, migrate, relocating, relocated, delivered, routed, "
        "transporting, sliding, move, moving, moved, bring, bringing, carry, transfer, transferring, send, "
        "sending, shift, relocate, deliver, route, transport, shove, slide, haul, divert, ship, clear, "
        "run, mv, sent, transferred, shifted, brought, taken, carried, carrying, shifting, nudge, scoot, "
        "shuttle, ferry, convey, sweep, reposition, forward it|them, direct, dispatch"
    },
    Role.THROW: {
        "": "throw, throwing, toss, tossing, chuck, dump, fling, sling, pitch, bung, lob, thrown, tossed, "
        "dumped, chucked, dumping, chucking"
    },
    Role.DISCARD: {
        "": "recycle, write off, do away with, rejecting, ditching, trashing, discard, discarding, "
        "discarded, dispose of, get rid of, ditch, cull, weed out, binned, "
        "throw|toss|chuck it|them| away|out, kick out, scrapped, trashed, scrapping, binning, "
        "getting rid of, disposed of, dispose, eliminate, eject, purge"
    },
    Role.SORT: {
        "": "triaging, categorizing, categorising, splitting, segregating, classified, graded, triaged, "
        "sort, sorting, sorted, sort through, separate, classify, triage, grade, segregate, categorize, "
        "categorise, run|do|start a|the| sort|sorting job|cycle|run|pass|routine|, split, divide, "
        "organize, organise, separating, separated, classifying, grading, sift, sift through"
    },
    Role.INSPECT: {
        "": "inspections, study, look closely at, have|take a peek|gander at, "
        "run|do|perform checks|inspections on|of|, "
        "carry out a|an| full|quality|visual| inspection|check on|of|, "
        "conduct a|an| full|quality|visual| inspection|check on|of|, verifying, testing, tested, "
        "assessing, a|the once over, inspect, inspecting, inspected, check, checking, checked, examine, "
        "scan, qc, look at|over, take|have a closer|close|good|quick| look at, go over, check on, "
        "double check, quality check, assess, evaluate, audit, screen, "
        "run|do|perform|start a|an|the| full|quality|qc|defect|visual|quick| inspection|check|scan on|of|, "
        "inspection, check|see|verify|inspect if|whether, verify, test, qa, look through, go through, "
        "examining, scanning, examined, scanned, looking at|over, eyeball, analyze, analyse, vet, "
        "recheck the, review the, survey, a good|quick|close|thorough|full| once over, "
        "a good|quick|close|thorough|full| look|check|inspection|scan, "
        "full|quality|qc|defect|visual|qa inspection|check|scan on|of|, run|do qc|qa on|, "
        "visually inspect|check"
    },
    Role.WANT: {
        "": "i|we want|need, i|we would like, need, want, can|could|may i have, let me have, needs, "
        "i will have|take, would like, i am after, i am looking for, i|we require"
    },
    Role.SHAPED: {
        "cone": "conical, conic, cone like, pointy, pointed, tapered, cone shaped|shape, shaped like a cone",
        "cube": "cubic, cubical, square, cube shaped|shape, shaped like a cube",
        "cylinder": "cylindrical, cylinder|can shaped|shape, shaped like a cylinder|can",
        "prism": "rectangular, oblong, prismatic, cuboidal, prism|box|brick shaped, shaped like a brick|box",
    },
    Role.NOUN: {"": "something", "any": "anything, whatever, whichever", "all": "everything, the whole| lot"},
    Role.ONE: {"1": "one, any|either one"},
    Role.IT: {"": "it", "plural": "them, em, they, of them"},
    Role.ARTICLE: {
        "": "their, its, the, any, my, your, our, any old, a random, random",
        "1": "a, an, a|one single, single",
        "this": "this, that",
        "plural": "these, those",
    },
    Role.ALL: {"": "all, every, each, every|each one, every single|last one|, each and every, any and all"},
    Role.NUMBER: {"2": "both, a| pair of, a| couple of|", "12": "a| dozen", "6": "half a dozen"},
    Role.COLOR: {
        **{color: color for color in ("red", "orange", "yellow", "green", "blue", "black", "white")},
        "purple": "purple, violet",
        "gray": "gray, grey, silver, silvery",
    },
    Role.CONDITION: {
        "defective": "not up to spec|standard, below spec|standard, subpar, sub par|standard, dodgy, "
        "duff, scrappable, unfit, no go, defective, damaged, faulty, flawed, bad, ng, nok, n g, no good, "
        "rejected, failed, failing, fail, broken, busted, blemished, imperfect, marred, nonconforming, "
        "substandard, unacceptable, dud, defected, nonconformant, noncompliant, ruined, spoiled, spoilt, "
        "wrecked, unusable, out of tolerance, fail qc|inspection, did not pass inspection|qc|, "
        "unqualified, out of spec, off spec, beat|beaten|messed up, fails|failed inspection|qc, "
        "in bad condition",
        "clean": "up to spec|standard, approved, decent, unimpaired, error|imperfection free, clean, "
        "good, intact, flawless, undamaged, perfect, nondefective, pristine, unblemished, sound, unmarked, "
        "faultless, spotless, acceptable, accepted, conforming, qualified, passing, passed, fine, "
        "compliant, usable, unharmed, unspoiled, unbroken, healthy, in tolerance, within spec|tolerance, "
        "pass inspection|qc, a ok, unflawed, immaculate, mint, in spec, defectless, "
        "passed|passes inspection|qc, defect|damage|flaw|blemish|fault free, "
        "in good|perfect|mint condition|shape",
        "dent": "dent marked, dimply, dented, dinged, dinted, dimpled, pitted, indented, bashed",
        "scratch": "scuff|scratch marked, abraded, scratched, scuffed, scraped, scored, gouged, scratchy, "
        "grazed",
        "unsure": "unsure, uncertain, doubtful, questionable, borderline, unclear, undetermined, unknown, "
        "quarantine, manual review|check, undecided, review, recheck, suspect, not sure",
    },
    Role.OKAY: {"clean": "ok, okay"},
    Role.SCRAP: {"defective": "reject", "waste": "scrap, trash, waste, junk, garbage, rubbish"},
    Role.DAMAGE: {
        "defective": "some damage|defects|flaws, a few defects|flaws, defect, defects, damage, flaw, "
        "flaws, fault, faults, blemish, blemishes, imperfection, damages, issue, issues, problem, "
        "problems, imperfections, anything wrong, something wrong",
        "dent": "some dents|dings|denting, a few dents|dings, dent, dents, ding, dings, dint, dimple, "
        "dimples, pit, pits, indentation, indentations, dent mark|marks, denting, divot, divots, "
        "depression, depressions",
        "scratch": "some scratches|scuffs|scuffing|scratching, a few scratches|scuffs, abrasion, "
        "abrasions, graze, grazes, scratch, scratches, scuff, scuffs, scrape, scrapes, gouge, gouges, "
        "scratching, scuffing, scratch|scuff|score|scrape mark|marks",
    },
    Role.LACK: {
        "dent": "undented, dentless, undinged, dent|ding free",
        "scratch": "unscratched, unscuffed, scratchless, scratch|scuff free",
    },
    Role.ALLOWED: {
        "after": "is|are fine|ok|okay|allowed|acceptable|alright too|though|, do|does not matter, "
        "is|are no problem",
        "before": "it| can|may have, i do not care about, i do not mind, never mind, regardless of",
    },
    Role.SIZE: {
        "largest": "hugest, most voluminous, chunkiest, max|maximum size, largest, biggest, larger, "
        "bigger, large, big, bulkiest, greatest volume",
        "smallest": "smallest, tiniest, littlest, smaller, small, little, tiny",
        "tallest": "tallest, taller, tall",
        "shortest": "shortest, shorter, short, flattest",
    },
    Role.WORST: {
        "most_damaged": "worst hit|affected, most faulty|blemished, most messed up, heaviest damage, "
        "worst, most|worst badly|heavily|severely| damaged|defective|flawed, most damage, "
        "most beat|beaten up, most severe|serious, worst off, worst looking, "
        "in the| worst condition|shape, damaged the| most|worst",
        "least_damaged": "least faulty|blemished, lightest|slightest damage, "
        "least badly| damaged|defective|flawed|damage, least amount of damage",
    },
    Role.DEEPEST: {"most_damaged": "deepest, most, most badly|heavily|severely|deeply"},
    Role.NOT: {"": "not, non, neither, nor, must|should|can not be"},
    Role.NO: {
        "": "no, without, zero, free of|from, w / o, lacking, do|does not have|show|contain, "
        "has|have not got, lacks, clear of, minus any, must|should not have, not a single"
    },
    Role.HAS: {
        "": "with, w /, having, showing, bearing, that|which has|have|shows|show got|, that is got, "
        "must|should have, w, containing, that|which contains, exhibiting"
    },
    Role.IS: {"": "is, are, has, have, has|have got, looks, must|should be, needs|has to be, shows, look"},
    Role.THAT: {
        "": "that|which appears|seems to be|, tagged, labelled, labeled, judged, deemed, "
        "that|which is|are|was|looks|look, that|which has|have been, that got, which, located, sitting, "
        "lying, standing, positioned, situated, resting, stacked, "
        "that|which sits|lies|stands|rests|sit|lie, whose, balanced, perched, marked as|, flagged as|, "
        "sat, found, that|which came"
    },
    Role.SIDE: {
        "left": "left, left hand, lefthand, lhs",
        "right": "right, right hand, righthand, rhs",
        "center": "mid, centered, centred, center, centre, middle, central, dead center|centre",
        "front": "near|close to| me|us, near|close to| the camera, foreground, near end|edge, front, "
        "up front, near side, in front of me|us, in front of the camera",
        "back": "background, back, rear, far side|end|edge",
    },
    Role.EXTREME: {
        "left": "most to|on the left, leftest, leftmost, left most, far|very|extreme|most left hand|",
        "right": "most to|on the right, rightmost, right most, far|very|extreme|most right hand|",
        "center": "centermost, centremost, middlemost, most central, very center|centre|middle",
        "front": "nearest|closest me|us, most forward, forwardmost, frontmost, front most, foremost, "
        "very front, furthest|farthest forward",
        "back": "backmost, rearmost, back|rear most, hindmost, very|far back",
    },
    Role.COUNTED: {
        "left": "counting|counted|starting|going from the| left, counting|going from| left to right",
        "right": "counting|counted|starting|going from the| right, counting|going from| right to left",
    },
    Role.NEAREST: {
        "front": "nearest, closest, nearer, closer",
        "back": "farthest, furthest, farther, further, most distant",
    },
    Role.VIEWER: {
        "me": "to me|us",
        "": "to|from| the camera|viewer|operator, to|from camera, from me|us",
    },
    Role.RELATION: {
        "behind": "behind",
        "next_to": "hugging, next to, beside, adjacent to, alongside, near, near|close to, neighboring, "
        "neighbouring, touching, nearby, adjoining, next door to",
        "on_top_of": "over top of, off of|, on top of, on the top of, ontop of, atop, above, upon",
        "under": "supporting, under, underneath, beneath, below",
    },
    Role.AT: {"": "in, at, inside, inside of, over on|in|at, down on|in|at", "on": "on"},
    Role.TO: {"": "to, toward, towards, off to"},
    Role.INTO: {"": "into, onto, in|on|over|across to, in with, off at|in, >"},
    Role.FROM: {"": "from"},
    Role.OF: {"": "of, out of, among, amongst, from among"},
    Role.AREA: {
        "": "bay, lane, space, location, side, area, zone, region, half, end, edge, section, pad, "
        "station, pile, row, spot"
    },
    Role.CONTAINER: {
        "bin": "receptacle, tub, pail, carton, cage, bin, basket, bucket, container, crate, tote, chute, "
        "hopper, dumpster, dustbin, wastebasket, trashcan, trash|garbage|waste|scrap can",
        "box": "box",
        "tray": "tray",
    },
    Role.FOR: {"": "for, by, according to, based on"},
    Role.QUALITY: {
        "": "their quality|condition|status|verdicts|defects, verdicts, into|to| where they need to go, "
        "where they go, into categories|groups, result, results, into|by| pass and|or|/ fail, pass fail, "
        "as needed|appropriate|required, to where they belong, into|to their spots|areas, quality, "
        "condition, verdict, status, defect type|status, inspection result|results, accordingly, "
        "into|to their|the own|proper|correct|respective|right|appropriate| bins|places|trays, "
        "where they belong, into bins, into|to the| right|correct|proper|appropriate bin|place, as usual, "
        "defect kind"
    },
    Role.AND: {"": "and, &, +, also, and also, plus, as well as"},
    Role.BUT: {"": "but, yet, though, and is|has, but is|has, make sure it|they is|are|has|have|"},
    Role.THEN: {"": "then, and then, after that, afterwards"},
    Role.OR: {"": "or, /"},
    Role.COMMA: {"": ". , ; , : , ! , ? , ( , )"},
    Role.ASK: {"": "could, can you|u|we|i|someone, you can, all right ,"},
    Role.ONLY: {"": "only, just, nothing but"},
    Role.CONSTRAINT: {
        "gentle": "gently, carefully, slowly, softly, delicately, with care, "
        "be gentle|careful with it|them, be gentle|careful, gentle, careful, "
        "nice and easy|slow|gentle|slowly, easy does it, handle it|them| with care, go slow|easy|slowly, "
        "take it slow|easy",
        "stable_grasp": "stably, securely, firmly, with a stable|firm|secure grasp|grip, "
        "without dropping it|them, do not drop it|them",
        "collision_free": "safely, without collision|collisions|colliding, "
        f"avoid|avoiding collision|collisions, without {_HIT} anything else|, do not hit|bump anything",
        "avoid_defects": "without touching|gripping the defect|defects|damage|flaw|dent|scratch, "
        f"without touching|gripping the {_FLAW} area, avoid|avoiding the defect|defects|damage, "
        f"avoid|avoiding touching|gripping| the {_FLAW} area",
    },
    Role.FILLER: {
        "": "oi, aside, immediate, way, thank u, thanks mate|buddy, that would be great|nice|good, "
        "would be great|nice, if you would, if you could be so kind, i would be grateful if you could, "
        "may i ask you to, can|could i ask|get you to, i|we would like to, i|we want to, wanna, gotta, "
        "okay then, quick one, quick question, heads up, at the moment, at the table, "
        "in the pile|work area, on the work surface, from the pile, good evening, afternoon, hiya, howdy, "
        "pretty please, appreciated, ty very much, go for it, off you go, no hurry, "
        "at your earliest convenience, when convenient, when free, when you have time, if you have time, "
        "nicely, neatly, properly, briefly, precisely, toned, hued, type, qty, quantity, 🙏, 🙂, 😊, 👍, "
        "all the way, proceed with|, go on and, first of all, firstly, finally, i would appreciate it, "
        "i was hoping you could, i am going to need you to, be a dear|pal and, dear, friend, sir, guys, "
        "how about you, sure, on the double, pronto, urgent, urgently, as soon as possible, "
        "when you are free, when possible, if that is ok|okay|alright, if you are able, trace|traces of, "
        "any shape|one will do, of some kind|sort, available, present, specifically, straightaway, "
        "instantly, please, pls, plz, kindly, now, thanks, thank you, thx, ty, cheers, thanks a lot, "
        "many thanks, thank you very|so much, thanks so much, could|would|will you|u, could we|i, "
        "would|do you mind, for me|us, me, hey, hi, hello, hey|hi there, yo, robot, dentpick, buddy, mate, "
        "alright, all right, so, well, quickly, quick, real quick, asap, immediately, at once, straight, "
        "straight away, directly, go ahead and|, go and, let us, try to|and, time to, it is time to, "
        "be sure to, help me|us to|, i|we need|want you to, i would like you to, you need|have to, "
        "you should|must, i|we need to, be able to, possibly, is it possible to, would it be possible to, "
        "if you can|could|would|please, if possible, if you do not mind, when you can, "
        "when you get|have a chance|moment|second|sec|minute, when ready, when you are ready, "
        "do me a favor|favour and|, good morning|afternoon, excuse me, sorry to bother you, "
        "be so kind as to, how about, start, begin, up, down, out, away, over, there, here, there is|are, "
        "you see|find, you can see|find, i see, in view|sight, visible, visibly, obvious, noticeable, "
        "surface, at all, whatsoever, completely, totally, fully, thoroughly, closely, exactly, "
        "a total of, in total, one by one, one at a time, one after another, one after the other, "
        "on|in it|them, metal, on its|the|their surface, colored, coloured, in color|colour, sized, "
        "in size, ok|okay ?, any kind|sort of, of any kind, sign|signs of, "
        f"on|of|from|off|in the|this whole|entire| {_TABLE}, off of the table, it does not matter which, "
        "does not matter which, will do, next up, morning, be, been, being, to be, see, do you see, "
        "appreciate it, much appreciated, i would appreciate it if you could, "
        "it would be great if you could, do you think you could, any chance you could|can, "
        "i was wondering if you could, are you able to, mind, why do not you, "
        "when|whenever you are able|ready, whenever you can, at your convenience, if you would be so kind, "
        "if you do not mind, if you have a moment|second|sec|minute, if you get a chance, no rush, hurry, "
        "fast, promptly, simply, actually, really, um, uh, oh, yeah, yes, great, pal, man, boss, bot, arm, "
        "folks, team, tks, pleas, plse, ta, thanks in advance, for now, currently, physically, overall, "
        "clearly, perfectly, entirely, absolutely, anywhere on it, on|in its side|top|face|body, looking, "
        "individually, in turn, of your choice, of your choosing, you like|want, at random, your choice, "
        "any color|colour|shape, of any color|colour|shape|size, with the gripper, "
        "for a moment|second|sec, painted, aluminum, aluminium, you have|got, we have|got, i can see, "
        "that you can| see|find, you come across, get started, kick off, remember to, make sure to|you, "
        "do not forget to, feel free to, proceed to, your job|task is to, task, out of here"
    },
    Role.REFUSED: {
        reasons.FORBIDS: "do|does|must|should|can|will not, never, stop, cancel, avoid, skip, ignore, "
        "leave, refrain, forget, no need, wait, abort, halt, keep, nothing, none, spare, exclude, quit, "
        "cease, omit",
        reasons.EXCEPTS: "except, excepting, excluding, unless, if, whether, when, until, otherwise, "
        "instead, all|everything|anything but, other than, apart|aside from, besides, rather, either, "
        "maybe, perhaps, before, after, while, later, tomorrow, between, than, save, minus, barring",
        reasons.VAGUE: "some, few, several, many, most of, half of, half the, more, at least|most, about, "
        "a little|bit|tad",
        reasons.REMEMBERS: "your left|right, other, others, another, rest, remaining, same, again, "
        "previous, last, next, else",
        reasons.UNSEEN: "sphere, spheres, ball, balls, pyramid, pyramids, ring, torus, triangle, "
        "triangular, hexagonal, round, rusty, rusted, cracked, crack, cracks, dirty, bent, chipped, heavy, "
        "heaviest, lightest, pink, brown, gold, golden, cyan, shiny",
        reasons.UNABLE: "paint, weld, polish, drill, repair, fix, rotate, flip, turn, push, stack, swap, "
        "count, weigh, cut, wash, crush",
        reasons.ASKS: "what, where, why, who, how, did, should i|we",
    },
}

NOUNS: dict[Role, dict[str, str]] = {  # each has a plural too
    Role.SHAPE: {
        "cone": "cone",
        "cube": "cube, block, die, dice, square|cube|cubic block",
        "cylinder": "cylinder, cyl, pillar, peg, canister, dowel, round bar, can, tin, tin|soda can, rod, "
        "drum, barrel, puck, roller, tube, cylindrical block",
        "prism": "prism, cuboid, brick, slab, bar, rectangle, rectangular|oblong|long block|box|prism|solid",
    },
    Role.NOUN: {
        "": "part, workpiece, widget, specimen, casting, element, work piece, object, piece, item, thing, "
        "component, unit, product, sample"
    },
}

# Short for the phrases on the left.
COMPOUNDS = {
    "the two": "the top two|2",
    "the three": "the top three|3",
    "defective parts": "rejects, defectives, duds, ngs, fails, failures, scraps",
    "good parts": "keepers",
    "prisms": "boxes",
    "no defects": "nothing wrong with it|them",
    "undented unscratched": "scratch and|/ dent free, dent and|/ scratch free",
    "good tray": "pass|accept tray|bin|box|area|pile|zone",
    "all parts": "the|this whole|entire batch|bunch, the|this batch, the whole|entire table, this lot",
    "inspect parts": "inspect|check|scan the table|bench|workspace",
    "sort parts": "sort the table|bench",
}

SMALL_NUMBERS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
CONTRACTIONS = {
    r"\bcan'?t\b|\bcannot\b": "can not",
    r"\bwon't\b": "will not",
    r"n't\b": " not",
    r"\b(do|does|is|are|has|have|should)nt\b": r"\1 not",
    r"\b(that|it|there|what|whatever|everything|anything)'s\b|\b(that)s\b": r"\1\2 is",
    r"\blet'?s\b": "let us",
    r"\b(?:to|on|at) (the [\w -]{1,30}?)'s (left|right)\b": r"to the \2 of \1",
    r"'ll\b": " will",
    r"'m\b": " am",
    r"'d\b": " would",
    r"'re\b": " are",
    r"'ve\b": " have",
    r"(?<!\w)'em\b": "them",
}
