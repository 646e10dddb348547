// The qapla payload codec for ChirpStack v4 and The Things Stack v3: paste it in whole. It is ES5, which both run.
// The gateway decodes the raw bytes itself, so this serves only the server's console and its other integrations.

// BEGIN generated
var VERSION = 1, PORT = 113, PIECE_MARK = 7;
var EXTENDED_TAG = 15, SUMMARY_BITS = 24;
var ACTIONS = ["accept_normal", "learn_again", "set_refill_point", "set_interval", "send_spectrum", "change_settings"];
var HEADER = [
  {"name": "kind", "form": "Code", "bits": 2, "names": ["vibration", "soil"]},
  {"name": "cause", "form": "Code", "bits": 3, "names": [null, "absent", "stuck", "clipping", "silent", "pulled_out", "out_of_range", "too_quiet"], "nullable": true},
  {"name": "state", "form": "Code", "bits": 4, "names": ["learning", "normal", "sensor_fault", "off", "warning", "alarm", "water_soon", "water_now", "waterlogged", "frozen", "waiting"]},
  {"name": "command_id", "form": "Count", "bits": 4, "wraps": true},
  {"name": "sequence", "form": "Count", "bits": 13, "wraps": true},
  {"name": "episode", "form": "Count", "bits": 2, "wraps": true},
  {"name": "missed_alarm", "form": "Flag", "bits": 1},
  {"name": "age_s", "form": "Log", "bits": 6, "unit": 60, "steps_per_octave": 4},
  {"name": "next_within_s", "form": "Log", "bits": 5, "unit": 900, "steps_per_octave": 4, "rounds_up": true},
  {"name": "battery_v", "form": "Linear", "bits": 5, "steps_per_unit": 20, "offset_steps": 54, "nullable": true}
];
var SUMMARIES = {}, SECTIONS = {};
SUMMARIES.vibration = {name: "vibration", states: ["learning", "normal", "sensor_fault", "off", "warning", "alarm", "waiting"], fields: [
  {"name": "running", "form": "Flag", "bits": 1},
  {"name": "stretch_s", "form": "Log", "bits": 7, "unit": 600, "steps_per_octave": 9},
  {"name": "rms_g", "form": "Log", "bits": 8, "unit": 0.0005, "steps_per_octave": 15},
  {"name": "score", "form": "Log", "bits": 8, "unit": 0.125, "steps_per_octave": 24}
]};
SUMMARIES.soil = {name: "soil", states: ["learning", "normal", "sensor_fault", "water_soon", "water_now", "waterlogged", "frozen", "waiting"], fields: [
  {"name": "moisture", "form": "Half", "bits": 16},
  {"name": "watered", "form": "Flag", "bits": 1},
  {"name": "water_in_h", "form": "Log", "bits": 7, "unit": 8, "steps_per_octave": 18}
]};
SECTIONS[1] = {name: "bands", record_bytes: 5, fields: [
  {"name": "low_hz", "form": "Half", "bits": 16},
  {"name": "high_hz", "form": "Half", "bits": 16},
  {"name": "change_db", "form": "Linear", "bits": 8, "steps_per_unit": 2, "signed": true}
]};
SECTIONS[2] = {name: "forecast", fields: [
  {"name": "in_24h", "form": "Array", "bits": 48, "item": {"form": "Half", "bits": 16}},
  {"name": "in_72h", "form": "Array", "bits": 48, "item": {"form": "Half", "bits": 16}},
  {"name": "water_earliest_h", "form": "Log", "bits": 8, "unit": 8, "steps_per_octave": 18, "spare_bits": 1},
  {"name": "water_latest_h", "form": "Log", "bits": 8, "unit": 8, "steps_per_octave": 18, "spare_bits": 1}
]};
SECTIONS[3] = {name: "plot", fields: [
  {"name": "field_capacity", "form": "Half", "bits": 16},
  {"name": "refill_point", "form": "Half", "bits": 16},
  {"name": "temperature_c", "form": "Half", "bits": 16},
  {"name": "watered_ago_s", "form": "Log", "bits": 8, "unit": 3600, "steps_per_octave": 20},
  {"name": "refill_set_by_user", "form": "Flag", "bits": 8}
]};
SECTIONS[4] = {name: "learning", fields: [
  {"name": "phase", "form": "Code", "bits": 8, "names": ["commissioning", "adapting", "holding"]},
  {"name": "progress", "form": "Linear", "bits": 8, "steps_per_unit": 100, "largest_code": 100},
  {"name": "loss", "form": "Half", "bits": 16},
  {"name": "steps", "form": "Count", "bits": 32}
]};
SECTIONS[5] = {name: "health", fields: [
  {"name": "firmware", "form": "Version", "bits": 24},
  {"name": "restarts", "form": "Count", "bits": 16},
  {"name": "airtime_s", "form": "Linear", "bits": 16, "steps_per_unit": 10},
  {"name": "interval_s", "form": "Count", "bits": 24},
  {"name": "notices", "form": "Flags", "bits": 8, "names": ["checkpoint_damaged", "checkpoint_foreign", "storage_failed", "rolled_back", "saving_power"]}
]};
SECTIONS[6] = {name: "usage", fields: [
  {"name": "run_hours", "form": "Linear", "bits": 24, "steps_per_unit": 10},
  {"name": "starts", "form": "Count", "bits": 16}
]};
SECTIONS[7] = {name: "condition", fields: [
  {"name": "finding", "form": "Code", "bits": 3, "names": [null, "bearing", "imbalance", "misalignment", "looseness", "cavitation", "unnamed_change", "new_operating_point"], "nullable": true},
  {"name": "zone", "form": "Code", "bits": 2, "names": ["A", "B", "C", "D"]},
  {"name": "level_trend", "form": "Code", "bits": 3, "names": [null, "steady", "rising", "doubled_in_1_day", "doubled_in_2_days", "doubled_in_4_days", "doubled_in_8_days", "doubled_in_16_days"], "nullable": true}
]};
SECTIONS[8] = {name: "velocity", fields: [
  {"name": "velocity_mm_s", "form": "Log", "bits": 8, "unit": 0.25, "steps_per_octave": 28}
]};
SECTIONS[9] = {name: "probe", fields: [
  {"name": "unit", "form": "Code", "bits": 3, "names": ["raw", "vwc", "percent", "kpa"]},
  {"name": "reached_deepest", "form": "Flag", "bits": 1},
  {"name": "thermometer_doubted", "form": "Flag", "bits": 1}
]};
SECTIONS[16] = {name: "waveform", fields: [
  {"name": "peak_g", "form": "Half", "bits": 16},
  {"name": "kurtosis", "form": "Half", "bits": 16},
  {"name": "shaft_hz", "form": "Half", "bits": 16}
]};
SECTIONS[17] = {name: "zones", fields: [
  {"name": "limits_mm_s", "form": "Array", "bits": 48, "item": {"form": "Half", "bits": 16}}
]};
SECTIONS[18] = {name: "depths", fields: [
  {"name": "depths_cm", "form": "Array", "bits": 24, "item": {"form": "Linear", "bits": 8, "steps_per_unit": 1, "nullable": true}},
  {"name": "deeper", "form": "Array", "bits": 32, "item": {"form": "Half", "bits": 16}},
  {"name": "deeper_field_capacity", "form": "Array", "bits": 32, "item": {"form": "Half", "bits": 16}}
]};
SECTIONS[10] = {name: "refusal", fields: [
  {"name": "refused_id", "form": "Count", "bits": 4, "wraps": true}
]};
SECTIONS[19] = {name: "skill", fields: [
  {"name": "model_error", "form": "Half", "bits": 16},
  {"name": "naive_error", "form": "Half", "bits": 16},
  {"name": "parameters", "form": "Count", "bits": 24}
]};
// END generated

function Reader(bytes) {
  this.bytes = bytes;
  this.positionBits = 0;
}

Reader.prototype.bits = function (width) {
  var value = 0;
  for (; width > 0; width--, this.positionBits++) {
    if (this.remainingBits() === 0) throw new Error("the frame is cut short");
    value = 2 * value + ((this.bytes[this.positionBits >> 3] >> (7 - (this.positionBits & 7))) & 1);
  }
  return value;
};

Reader.prototype.remainingBits = function () {
  return 8 * this.bytes.length - this.positionBits;
};

var FORMS = {
  Flag: function (r, form) { return r.bits(form.bits) % 2 === 1; },
  Count: function (r, form) { return r.bits(form.bits); },
  Linear: function (r, form) {
    var code = r.bits(form.bits), codes = Math.pow(2, form.bits);
    if (form.nullable && code === 0) return null;
    if (form.signed && code >= codes / 2) code -= codes;
    if (form.largest_code) code = Math.min(code, form.largest_code);
    return (code + (form.offset_steps || 0)) / form.steps_per_unit;
  },
  Log: function (r, form) {
    var code = r.bits(form.bits);
    return code === 0 ? null : Number((form.unit * (Math.pow(2, (code - 1) / form.steps_per_octave) - 1)).toPrecision(4));
  },
  Half: function (r) {
    var sign = r.bits(1) ? -1 : 1, exponent = r.bits(5), mantissa = r.bits(10);
    if (exponent === 31) return null;
    return sign * (exponent ? 1024 + mantissa : 2 * mantissa) * Math.pow(2, exponent - 25);
  },
  Code: function (r, form) {
    var code = r.bits(form.bits);
    return code < form.names.length ? form.names[code] : "unknown";
  },
  Flags: function (r, form) {
    var flags = r.bits(form.bits);
    return form.names.filter(function (name, bit) { return (flags >> bit) & 1; });
  },
  Version: function (r) { return [r.bits(8), r.bits(8), r.bits(8)].join("."); },
  Array: function (r, form) {
    var items = [];
    while (items.length < form.bits / form.item.bits) items.push(FORMS[form.item.form](r, form.item));
    return items;
  }
};

// An older node ends its section before the optional fields.
function readRecord(r, fields) {
  var record = {}, ended = false;
  fields.forEach(function (field) {
    ended = ended || (field.optional && r.remainingBits() < field.bits);
    record[field.name] = ended ? null : FORMS[field.form](r, field);
  });
  return record;
}

function readSection(body, section) {
  var size = section.record_bytes, records = [];
  if (!size) return readRecord(new Reader(body), section.fields);
  for (var start = 0; start < body.length && (start === 0 || start + size <= body.length); start += size) {
    records.push(readRecord(new Reader(body.slice(start, start + size)), section.fields));
  }
  return records;
}

function readReport(r) {
  var version = r.bits(3);
  if (version === PIECE_MARK) throw new Error("this is a piece of a spectrum, which the gateway joins");
  if (version !== VERSION) throw new Error("unknown report version " + version);
  var report = readRecord(r, HEADER), summary = SUMMARIES[report.kind];
  if (summary) {
    report[summary.name] = readRecord(r, summary.fields);
    if (summary.states.indexOf(report.state) < 0) report.state = "unknown";
  } else {
    r.bits(SUMMARY_BITS);
  }
  while (r.remainingBits() > 0) {
    var tag = r.bits(4), body = [];
    for (var length = r.bits(4); length > 0; length--) body.push(r.bits(8));
    if (tag === EXTENDED_TAG && body[0] > EXTENDED_TAG) tag = body.shift();
    if (SECTIONS[tag]) report[SECTIONS[tag].name] = readSection(body, SECTIONS[tag]);
  }
  return report;
}

function valueBytes(action, value) {
  var view = new DataView(new ArrayBuffer(4));
  if (action === "set_interval") {
    if (typeof value !== "number" || !(value >= 60 && value <= 86400)) {
      throw new Error("the interval must be from 60 to 86400 seconds");
    }
    view.setUint32(0, Math.round(value));
  } else if (action === "change_settings") {
    if (value >>> 0 !== value) throw new Error("a piece of settings is a whole number of 32 bits");
    view.setUint32(0, value);
  } else if (value === undefined || value === null) {
    return [];
  } else if (action === "accept_normal") {
    if ((value & 3) !== value) throw new Error("an episode is a whole number below 4");
    view.setUint32(0, value);
  } else if (action === "send_spectrum") {
    if ((value & 0x7fffffff) !== value || !(value & 0xfffffff)) {
      throw new Error("a request for lost pieces names a serial and at least one block");
    }
    view.setUint32(0, value);
  } else if (action !== "set_refill_point") {
    throw new Error(action + " takes no value");
  } else if (typeof value !== "number" || !(Math.abs(value) <= 65504)) {
    throw new Error("the refill point must be a number from -65504 to 65504");
  } else {
    view.setFloat32(0, value);
  }
  return [view.getUint8(0), view.getUint8(1), view.getUint8(2), view.getUint8(3)];
}

function decodeUplink(input) {
  try {
    if (!input.fPort) return { data: {} }; // A frame of MAC commands alone.
    if (input.fPort !== PORT) throw new Error("qapla reports use port " + PORT);
    return { data: readReport(new Reader(input.bytes)) };
  } catch (error) {
    return { errors: [error.message] };
  }
}

// input.data is {id, action, value}, with the id after the command_id that the node reported last.
function encodeDownlink(input) {
  try {
    var command = input.data, action = ACTIONS.indexOf(command.action);
    if (action < 0) throw new Error("the action must be one of " + ACTIONS.join(", "));
    if ((command.id & 15) !== command.id || command.id < 1) throw new Error("a command's id must be from 1 to 15");
    return { fPort: PORT, bytes: [(VERSION << 5) | command.id, action + 1].concat(valueBytes(command.action, command.value)) };
  } catch (error) {
    return { errors: [error.message] };
  }
}

// The Things Stack calls this for every downlink that it is given as bytes, which is how the gateway sends them.
function decodeDownlink(input) {
  try {
    if (!input.fPort) return { data: {} };
    if (input.fPort !== PORT) throw new Error("qapla commands use port " + PORT);
    var r = new Reader(input.bytes), version = r.bits(3);
    if (version !== VERSION) throw new Error("unknown command version " + version);
    var command = { id: r.bits(5), action: ACTIONS[r.bits(8) - 1] || "unknown", value: null };
    if (r.remainingBits() > 0) {
      var view = new DataView(new ArrayBuffer(4));
      view.setUint32(0, r.bits(32));
      command.value = command.action === "set_refill_point" ? view.getFloat32(0) : view.getUint32(0);
    }
    return { data: command };
  } catch (error) {
    return { errors: [error.message] };
  }
}
