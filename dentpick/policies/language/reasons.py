"""Why a phrase that both languages know is refused."""

FORBIDS = "says what not to do: say what to do"
EXCEPTS = "makes an exception or a condition, which a task cannot hold"
VAGUE = "does not say how many: give a number, or say all"
REMEMBERS = "refers to something outside this instruction"
UNSEEN = "is not a shape, colour or condition that the cell can tell"
UNABLE = "is not something that the cell can do"
ASKS = "asks a question and orders nothing"
