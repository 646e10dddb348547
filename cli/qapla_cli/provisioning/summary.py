"""What `qapla provision` prints about a board."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from qapla_cli.provisioning.board import SENSOR_ROLES, KeyOutcome
from qapla_cli.provisioning.keys import KeyKeeper
from qapla_device.console import BoardInfo, SelfTest
from qapla_gateway.text import printable


@dataclass(frozen=True)
class Summary:
    port: str
    info: BoardInfo
    settings: dict[str, str]
    keeper: KeyKeeper
    key: KeyOutcome | None
    test: SelfTest | None

    def fields(self) -> dict[str, object]:
        key = {"new_key": self.key.is_new, "app_key": self.key.to_show} if self.key else {}
        test = self.test._asdict() if self.test else {}
        return {"port": self.port, **asdict(self.info), **key, **test, "settings": self.settings}

    def lines(self) -> Iterator[str]:
        yield printable(f"{self.info.name or 'Unnamed'}: role {self.info.role}, on {self.port}")
        for label, text in self._rows():
            yield printable(f"  {label:<9} {text}")

    def _rows(self) -> Iterator[tuple[str, str]]:
        info = self.info
        battery = f", battery at {info.battery_v:.2f} V" if info.battery_v else ""
        yield "Board", f"{info.board}, firmware {info.firmware}, {info.psram_bytes / 2**20:g} MiB of PSRAM{battery}"
        if info.role in (*SENSOR_ROLES, "receiver"):
            yield from self._link_rows()
        if info.role not in SENSOR_ROLES:
            return
        if self.key:
            yield self._key_row(self.key)
        yield "Sensor", "{sensor}, read every {interval_s} s".format_map(self.settings)
        if info.role == "vibration" and "rpm" in self.settings:
            yield "Machine", self._listed("machine", "rpm", "power_kw", "mounting", "zone_limits")
        if info.role == "soil" and "unit" in self.settings:
            yield "Probe", self._listed("unit", "calibration", "depths_cm")
        if info.checkpoint in ("previous", "damaged"):
            yield "Flash", "a damaged checkpoint was found at the last start"
        if self.test:
            link = "the link responds" if self.test.link_answered else "the link does not respond"
            link = "the link is not tested, as the gateway needs this port" if self.settings["link"] == "usb" else link
            yield "Test", f"{self.test.sensor_problem or 'the sensor responds'}; {link}"
        if not info.started:
            yield "Next", "at the mount, hold the button for 3 seconds to start learning"

    def _listed(self, *names: str) -> str:
        return ", ".join(f"{name} {self.settings[name]}" for name in names)

    def _link_rows(self) -> Iterator[tuple[str, str]]:
        settings = self.settings
        if settings["link"] == "usb":
            yield "Link", f"USB: run qapla-gateway with --serial {self.port}"
            yield "Node id", settings["node_id"]
            return
        if settings["link"] == "plain":
            channel = "{frequency_hz} Hz, SF{spreading_factor}, {bandwidth_khz} kHz, {power_dbm} dBm"
            yield "Link", f"plain LoRa, {settings['region']}, {channel.format_map(settings)}"
            if self.info.role in SENSOR_ROLES:
                yield "Node id", settings["node_id"]
            return
        sub_band = "" if settings["sub_band"] == "auto" else f" sub-band {settings['sub_band']}"
        yield "Link", f"LoRaWAN 1.0.4, class A, OTAA, {settings['region']}{sub_band}"
        yield "DevEUI", settings["dev_eui"]
        yield "JoinEUI", settings["join_eui"]

    def _key_row(self, key: KeyOutcome) -> tuple[str, str]:
        if key.to_show:
            return "AppKey", f"{key.to_show}  (shown once: enter it in the network server)"
        if not key.is_new:
            return "Key", "kept as it was"
        places = [self.keeper.key_file, self.keeper.database if self.settings["link"] != "lorawan" else None]
        return "Key", f"new, registered in {' and '.join(str(place) for place in places if place)}"
