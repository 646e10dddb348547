"""Another maker's soil probe, as its network server publishes it."""

from tests.support.farm import START, chirpstack

PROBE = "a84041000181c061"


def dragino_fields(percent, temperature_c=15.0, flag=1):
    """As the SE01-LB's decoder gives them: in strings, with an absent extra thermometer."""
    soil = {"water_SOIL": f"{percent:.2f}", "temp_SOIL": f"{temperature_c:.2f}", "conduct_SOIL": 187}
    return {"BatV": 3.288, "temp_DS18B20": "327.60", **soil, "s_flag": flag, "Mod": 0, "Node_type": "SE01-LB"}


def probe_uplink(decoded, time=START, counter=0, port=2, device=PROBE, name="north-4"):
    return chirpstack(b"\x0c\xd8", device, time, name, fPort=port, fCnt=counter, object=decoded)
