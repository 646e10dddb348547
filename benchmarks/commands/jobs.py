"""What is timed, and how much faster than release ee478ca it should be."""

from dataclasses import dataclass, field

from benchmarks.commands.inputs import EXAMPLES, NODES, PROBE

USUAL, LARGE = SCALES = (1, 10)
# With the reason.
NOT_TIMED = {
    "qapla flash": "needs a chip's bootloader",
    "qapla data get": "waits for the publisher's server",
}


@dataclass(frozen=True)
class Job:
    """`{N}` among the words is N times the scale. They may name a file of `inputs`, `farm.db`, BOARD or NEW_BOARD."""

    words: str
    targets: dict[int, float] = field(default_factory=dict)  # By scale.
    until: str = ""  # What a command that never ends prints once it is ready.
    status: int = 0

    @property
    def name(self) -> str:
        return self.words.removesuffix(" --db farm.db")

    @property
    def grows(self) -> bool:
        return any(mark in self.words for mark in ("{", ".csv", ".db", "example"))


ON_A_DATABASE = (
    "qapla status",
    "qapla status --json",
    "qapla plan",
    "qapla report --output week.html",
    "qapla export readings",
    "qapla alerts list",
    "qapla alerts acknowledge --node pump-6",
    "qapla node show pump-6",
    "qapla node accept-normal pump-6 --yes",
    "qapla node cancel pump-6",
    "qapla node end-season pump-6",
    "qapla node learn-again pump-6 --yes",
    "qapla node pause pump-6 3d",
    "qapla node rename pump-6 well",
    f"qapla node replace pump-6 pump-{NODES - 2} --yes",
    "qapla node resume pump-6",
    "qapla node retire pump-6",
    "qapla node set pump-6 rpm=1450 --yes",
    "qapla node set-interval pump-6 2h",
    "qapla node set-limits pump-6 --running 12h",
    "qapla node set-location pump-6 --to-block Yard",
    "qapla node set-refill-point plot-7 20 --yes",
    "qapla node spectrum pump-6",
    "qapla note repair pump-6",
    "qapla note watering plot-7",
    "qapla plot set plot-7 --crop tomato --yes",
    "qapla plot units us",
    f"qapla probe add {PROBE} --model dragino-se01-lb --yes",
    "qapla probe list",
    "qapla-gateway check",
    "qapla-gateway backup copy.sqlite",
)
JOBS = (
    Job("qapla --help", {USUAL: 3}),
    Job("qapla demo --headless --nodes {6}", {USUAL: 2}),
    Job("qapla simulate --days {1}", {LARGE: 2}),
    Job("qapla replay vibration pump.csv", {LARGE: 3}),
    Job("qapla analyze pump.csv", {LARGE: 3}),
    Job("qapla replay soil plot.csv", {LARGE: 4}),
    Job("qapla replay soil plot.csv --json", {LARGE: 4}),
    Job("qapla klingon --tokens {40000}"),
    Job("qapla size"),
    Job("qapla plot crops"),
    Job("qapla virtual-board", until="/dev/"),
    Job("qapla provision --port BOARD"),
    Job("qapla selftest --port NEW_BOARD"),  # A provisioned one fails, since no gateway answers its link.
    Job("qapla capture bursts.npz --every 0 --bursts {6} --port BOARD"),
    Job("qapla watch --port BOARD", until="Leave the fan running"),
    Job("qapla monitor --db farm.db", until="pump-6"),
    Job("qapla web --listen 127.0.0.1:0 --db farm.db", until="Serving"),
    *(Job(f"{words} --db farm.db") for words in ON_A_DATABASE),
    Job("qapla-gateway health --db farm.db", status=1),  # No daemon runs.
    Job("qapla-gateway restore farm.db --db restored.sqlite"),
    Job("qapla-gateway systemd-unit"),
    Job("store uplinks.jsonl new.db"),
    *(Job(f"example {name}") for name in EXAMPLES),
)
