"""A rolling bearing's geometry, and how often each of its faults strikes."""

import math
import re
from typing import NamedTuple


class Bearing(NamedTuple):
    balls: int
    ball_mm: float
    pitch_mm: float
    contact_degrees: float = 0

    def fault_orders(self) -> dict[str, float]:
        """For each turn of the shaft, with the outer race at rest. A ball strikes both races in each of its turns."""
        ratio = self.ball_mm / self.pitch_mm * math.cos(math.radians(self.contact_degrees))
        return {
            "outer race": self.balls * (1 - ratio) / 2,
            "inner race": self.balls * (1 + ratio) / 2,
            "ball": (1 - ratio**2) * self.pitch_mm / self.ball_mm,
            "cage": (1 - ratio) / 2,
        }


# No standard fixes a bearing's inside. The 6203 and 6205 are SKF's, as the Case Western Reserve University Bearing Data
# Center gives them. The rest are usual designs, checked to 1% against published geometries or race frequencies.
BY_NUMBER = {
    "6203": Bearing(8, 6.75, 28.5),
    "6204": Bearing(8, 7.94, 34.5),
    "6205": Bearing(9, 7.94, 39.04),
    "6206": Bearing(9, 9.53, 46),
    "6207": Bearing(9, 11.11, 53.5),
    "6208": Bearing(9, 11.91, 60),
    "6306": Bearing(8, 12.3, 52),
    "6307": Bearing(8, 13.49, 57.5),
    "6308": Bearing(8, 15.08, 65),
    "6309": Bearing(8, 17.46, 72.5),
}
_GEOMETRY = re.compile(r"(\d{1,3})/(\d*\.?\d+)/(\d*\.?\d+)(?:/(\d*\.?\d+))?")
_NUMBER = re.compile(r"[A-Za-z ]*(\d{4})(?!\d)(?!/\d).*")  # With any maker, seals and clearance: SKF 6205-2RS/C3.


def parse_bearing(text: str) -> Bearing:
    if (number := _NUMBER.fullmatch(text.strip())) and number[1] in BY_NUMBER:
        return BY_NUMBER[number[1]]
    if not (geometry := _GEOMETRY.fullmatch(text.strip())):
        raise ValueError(
            f"give one of {', '.join(BY_NUMBER)}, or the count of balls, a ball's diameter, the pitch diameter "
            "and any contact angle, such as 9/7.94/39.04"
        )
    bearing = Bearing(int(geometry[1]), *(float(part or 0) for part in geometry.groups()[1:]))
    if bearing.balls < 3 or not 0 < bearing.balls * bearing.ball_mm <= math.pi * bearing.pitch_mm < math.inf:
        raise ValueError(f"{bearing.balls} balls of {bearing.ball_mm:g} make no bearing of pitch {bearing.pitch_mm:g}")
    if bearing.contact_degrees > 90 or bearing.ball_mm >= bearing.pitch_mm:
        raise ValueError("the contact angle is at most 90 degrees, and a ball is smaller than the pitch circle")
    return bearing
