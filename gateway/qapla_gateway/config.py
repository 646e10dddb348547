"""The daemon's settings: one TOML file, checked whole before anything starts.

No error quotes a value, since any value may be a secret.
"""

import os
import re
import tomllib
from collections.abc import Sequence
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import SplitResult, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from qapla_gateway.assessment.kinds import BY_NAME, KINDS
from qapla_gateway.assessment.known import LOW_BATTERY_V
from qapla_gateway.assessment.terms import Urgency
from qapla_gateway.errors import GatewayError
from qapla_gateway.logic.links import LINK_GRACE_S
from qapla_gateway.logic.plain_lora import DutyCycle, legal_share
from qapla_gateway.network_servers import UPLINK_TOPICS
from qapla_gateway.text import printable

MAX_FILE_BYTES = 256 * 1024
TOPIC_FILTER = re.compile(r"(([^+#/\0]*|\+)/)*([^+#/\0]+|[+#])")
NO_DATABASE = "name the database: pass --db, or set `database` in the file given to --config"
COMPLAINTS = {
    "extra_forbidden": "is not a setting",
    "missing": "is missing",
    "model_type": "must be a table, such as [mqtt.barn] or [notify.phone]",
    "dict_type": "must be a table, such as [mqtt.barn] or [notify.phone]",
    "string_pattern_mismatch": "may hold only letters, digits, - and _",
}


def _from_environment(value: object) -> object:
    if not isinstance(value, dict):
        return value
    if list(value) != ["env"] or not isinstance(value["env"], str):
        raise ValueError('must be text, or { env = "NAME" }')
    if not os.environ.get(value["env"]):
        raise ValueError(f"needs the environment variable {value['env']}, which is not set")
    return os.environ[value["env"]]


def _beside_the_file(value: object, info: ValidationInfo) -> Path:
    if not isinstance(value, str | Path) or not str(value) or "\0" in str(value):
        raise ValueError("must be a path")
    return _resolved(value, (info.context or {}).get("folder", ""))


def _resolved(path: str | Path, folder: str | Path) -> Path:
    return Path(folder, os.path.expanduser(path))  # noqa: PTH111 - Path's own raises for an unknown user.


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _url_check(*schemes: str) -> AfterValidator:
    def check(url: SecretStr) -> SecretStr:
        try:
            parts = urlsplit(url.get_secret_value())
            if parts.scheme in schemes and parts.hostname and parts.hostname.encode("idna") and parts.port != 0:
                return url
        except ValueError:
            pass
        raise ValueError("must look like " + " or ".join(f"{scheme}://HOST:PORT" for scheme in schemes))

    return AfterValidator(check)


def _topic_filter(topic: str) -> str:
    if not TOPIC_FILTER.fullmatch(topic):
        raise ValueError("is not an MQTT topic filter")
    return topic


def _topic_prefix(topic: str) -> str:
    if not re.fullmatch(r"[\w/-]*\w", topic):
        raise ValueError("must be a topic of letters, digits, -, _ and /")
    return topic


def _time_of_day(value: object) -> time:
    if isinstance(value, time):
        return value
    if not (isinstance(value, str) and (match := re.fullmatch(r"\s*([01]?\d|2[0-3]):([0-5]\d)\s*", value))):
        raise ValueError('must be a time of day, such as "06:30"')
    return time(int(match[1]), int(match[2]))


def _hours(value: object) -> tuple[time, time]:
    try:
        start, end = map(_time_of_day, str(value).split("-"))
    except ValueError:
        raise ValueError('must be two times of day, such as "21:00-06:00"') from None
    if start == end:
        raise ValueError("must not end when it begins")
    return start, end


def _alert_kind(name: str) -> str:
    if name not in BY_NAME:
        raise ValueError(f"should be one of {', '.join(BY_NAME)}")
    return name


def _web_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url):
        raise ValueError("must look like https://HOST or https://HOST/PATH, with no password")
    return url


Secret = Annotated[SecretStr, BeforeValidator(_from_environment), Field(strict=False)]
Place = Annotated[Path, BeforeValidator(_beside_the_file)]
File = Annotated[Place, AfterValidator(_existing)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,40}$")]
TopicPrefix = Annotated[str, AfterValidator(_topic_prefix)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, hide_input_in_errors=True)


class Broker(Table):
    url: Annotated[Secret, _url_check("mqtt", "mqtts")]
    username: Secret | None = None
    password: Secret | None = None
    client_id: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    ca_file: File | None = None
    cert_file: File | None = None
    key_file: File | None = None

    @property
    def address(self) -> SplitResult:
        return urlsplit(self.url.get_secret_value())

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.ca_file or self.cert_file) and self.address.scheme != "mqtts":
            raise ValueError("ca_file and cert_file need a url that starts with mqtts://")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        if self.password and not (self.username or self.address.username):
            raise ValueError("password needs username")
        return self


class MqttLink(Broker):
    topics: list[Annotated[str, AfterValidator(_topic_filter)]] = Field(default=list(UPLINK_TOPICS), min_length=1)


class Republish(Broker):
    prefix: TopicPrefix = "qapla"
    home_assistant: bool = True
    discovery_prefix: TopicPrefix = "homeassistant"
    commands: bool = False


class Rak3172(Table):
    frequency_hz: int = Field(ge=150_000_000, le=960_000_000)
    spreading_factor: int = Field(default=9, ge=7, le=12)
    bandwidth_khz: Literal[125, 250, 500] = 125
    power_dbm: int = Field(default=14, ge=5, le=22)
    duty_cycle_percent: float | None = Field(default=None, ge=0.1, le=100)

    @property
    def duty_cycle(self) -> DutyCycle:
        share = self.duty_cycle_percent / 100 if self.duty_cycle_percent else legal_share(self.frequency_hz)
        return DutyCycle(share, self.spreading_factor, self.bandwidth_khz * 1000)


class SerialLink(Table):
    port: Annotated[str, Field(min_length=1)]
    baud: int = Field(default=115_200, ge=1200, le=4_000_000)
    rak3172: Rak3172 | None = None


class Recipient(Table):
    """What one person wants to hear, and when. None is everything, or never."""

    blocks: Annotated[list[str], Field(min_length=1)] | None = None
    kinds: list[Annotated[str, AfterValidator(_alert_kind)]] | None = None
    least_urgency: Urgency = Field(default=Urgency.NORMAL, strict=False)
    quiet_hours: Annotated[tuple[time, time], BeforeValidator(_hours)] | None = None
    morning: Annotated[time, BeforeValidator(_time_of_day)] | None = None

    def covers(self, block: str) -> bool:
        return self.blocks is None or block.casefold() in map(str.casefold, self.blocks)

    def is_quiet_at(self, moment: time) -> bool:
        if self.quiet_hours is None:
            return False
        start, end = self.quiet_hours
        return start <= moment < end if start < end else not end <= moment < start


class Notify(Recipient):
    url: Secret


class Alerts(Table):
    low_battery_v: float = Field(default=LOW_BATTERY_V, ge=0, le=4)
    link_down_after_s: float = Field(default=LINK_GRACE_S, ge=0)
    web_url: Annotated[str, AfterValidator(_web_url)] | None = None


class Backup(Table):
    folder: Place
    every_hours: float = Field(default=24, gt=0)
    keep: int = Field(default=14, ge=1)


class Ping(Table):
    url: Annotated[Secret, _url_check("https", "http")]
    every_s: float = Field(default=300, gt=0, le=86_400)


class Rain(Table):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    api_key: Secret | None = None
    url: Annotated[Secret, _url_check("https", "http")] | None = None


class Config(Table):
    database: Place
    keep_days: int = Field(default=730, ge=1, le=100_000)
    mqtt: dict[Name, MqttLink] = {}
    serial: dict[Name, SerialLink] = {}
    notify: dict[Name, Notify] = {}
    alerts: Alerts = Alerts()
    republish: Republish | None = None
    backup: Backup | None = None
    ping: Ping | None = None
    rain: Rain | None = None

    def heard_blocks(self) -> dict[str, list[str] | None]:
        """As `Farm` has them. A node is heard of if its chief alert would reach somebody."""
        heard: dict[str, list[str] | None] = {}
        for chief in (kind for kind in KINDS if kind.has_episodes and self.notify):
            takers = [each for each in self.notify.values() if each.kinds is None or chief.name in each.kinds]
            takers = [each for each in takers if each.least_urgency is not Urgency.URGENT]
            blocks = sorted({block.casefold() for each in takers for block in each.blocks or ()})
            heard[chief.has_episodes] = None if any(each.blocks is None for each in takers) else blocks
        return heard

    @model_validator(mode="after")
    def _links_have_their_own_names(self) -> Self:
        if shared := sorted(self.mqtt.keys() & self.serial.keys()):
            raise ValueError(f"mqtt.{shared[0]} and serial.{shared[0]} need different names")
        return self


def load(
    file: Path | None = None, *, database: Path | None = None, mqtt: Sequence[str] = (), serial: Sequence[str] = ()
) -> Config:
    """The keywords are the command line's: `database` overrides the file, and the links add to it."""
    settings = _read(file) if file else {}
    if database:
        settings["database"] = database.absolute()
    if "database" not in settings:
        raise GatewayError(NO_DATABASE)
    for kind, key, values in (("mqtt", "url", mqtt), ("serial", "port", serial)):
        for number, value in enumerate(values, 1):
            name = kind if number == 1 else f"{kind}-{number}"
            if isinstance(tables := settings.setdefault(kind, {}), dict):
                tables[name] = {key: value}
    try:
        return Config.model_validate(settings, context={"folder": file.absolute().parent if file else ""})
    except ValidationError as error:
        complaints = "; ".join(_complaint(each) for each in error.errors()[:10])
        raise GatewayError(f"{file}: {complaints}" if file else complaints) from None


def database_named_in(file: Path | None) -> Path:
    database = _read(file).get("database") if file else None
    if not (file and isinstance(database, str)):
        raise GatewayError(NO_DATABASE)
    return _resolved(database, file.absolute().parent)


def _read(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise GatewayError(f"{file} is larger than {MAX_FILE_BYTES // 1024} KiB")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise GatewayError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise GatewayError(f"{file} is not UTF-8, as TOML must be; save it again with that encoding") from None
    except (ValueError, RecursionError) as error:
        raise GatewayError(f"{file} is not valid TOML: {error}") from None


def _complaint(error: Any) -> str:
    key = ".".join(str(part) for part in error["loc"] if part != "[key]")
    message = COMPLAINTS.get(error["type"]) or re.sub("^(Value error,|Input) ", "", error["msg"])
    return printable(f"{key}: {message}" if key else message)
