/* LoRaWAN through RadioLib. The node keeps the duty cycle, the back-off and the counters that must never repeat.
 * RadioLib counts a DevNonce only after sending it, and forgets frames and its DutyCycleReq check at each restart. */
#include <stdlib.h>
#include <string.h>

#include "esp_random.h"
#include "esp_timer.h"

#include "radio.h"

namespace {

constexpr size_t NONCES_BYTES = RADIOLIB_LORAWAN_NONCES_BUF_SIZE, SESSION_BYTES = RADIOLIB_LORAWAN_SESSION_BUF_SIZE;
static_assert(NONCES_BYTES + SESSION_BYTES <= QAPLA_LORAWAN_SAVED_MAX_BYTES);
static_assert(RADIOLIB_LORAWAN_MAX_PAYLOAD_SIZE < QAPLA_PACKET_MAX_BYTES, "RadioLib is not told the downlink's room");

/* Regional limits are on radiated power, but RadioLib gives them to the amplifier as they are. */
constexpr int8_t ANTENNA_GAIN_DB = 2;
/* A receive window opens this early, and earlier still after dozing, which an RC oscillator times. */
constexpr RadioLibTime_t WINDOW_MARGIN_MS = 10, DOZING_ERROR_PERCENT = 2;
/* After a longer one, a first window at SF12 would be so wide as to run into the second. */
constexpr RadioLibTime_t LONGEST_DOZING_DELAY_MS = 6000;
constexpr RadioLibTime_t WAKING_MS = 5;  /* from light sleep */
constexpr size_t WIDE_CHANNELS_WORD = 4; /* of the channel masks: US915's and AU915's 500 kHz channels */

const LoRaWANBand_t *bandOf(qapla_region region) {
    switch (region) {
    case QAPLA_REGION_US915:
        return &US915;
    case QAPLA_REGION_AU915:
        return &AU915;
    case QAPLA_REGION_AS923:
        return &AS923;
    case QAPLA_REGION_EU868:
        break;
    }
    return &EU868;
}

uint64_t euiNumber(const uint8_t *bytes) {
    uint64_t number = 0;
    for (size_t i = 0; i < QAPLA_EUI_BYTES; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* The stack waits with this through transmissions and open windows too, but only before a window does the radio sleep.
 */
void dozeWhileRadioSleeps(RadioLibTime_t ms) {
    const int64_t endUs = esp_timer_get_time() + 1000 * int64_t(ms);
    if (radio.isBusy())
        board_doze_ms(ms - WAKING_MS, -1);
    RadioHal::waitUntilUs(endUs);
}

class Stack final : public LoRaWANNode {
  public:
    explicit Stack(const LoRaWANBand_t *plan = &EU868, uint8_t channelGroup = 0)
        : LoRaWANNode(&radio, plan, channelGroup) {
        timeWindows(false);
    }

    bool resume(const uint8_t *saved) {
        /* With a session loaded, activateOTAA sends nothing. RadioLib reports success even if it has refused the stored
         * channels, which leaves it without a data rate. */
        return setBufferNonces(saved) == RADIOLIB_ERR_NONE &&
               setBufferSession(saved + NONCES_BYTES) == RADIOLIB_ERR_NONE &&
               channels[RADIOLIB_LORAWAN_UPLINK].dr != RADIOLIB_LORAWAN_DATA_RATE_UNUSED &&
               activateOTAA() == RADIOLIB_LORAWAN_SESSION_RESTORED;
    }

    /* clearSession would leave the old session's channel masks, repeat count and MAC queue length behind. */
    Stack withoutSession() {
        Stack fresh(band, subBand);
        fresh.beginOTAA(joinEUI, devEUI, nullptr, appKey);
        fresh.setBufferNonces(getBufferNonces());
        return fresh;
    }

    bool join(uint16_t nonce, uint32_t spreadingFactor) {
        devNonce = nonce;
        if (!wakeRadio() || setDatarate(dataRateOf(spreadingFactor)) != RADIOLIB_ERR_NONE)
            return false;
        channelFlags[WIDE_CHANNELS_WORD] = 0;
        return activateOTAA() == RADIOLIB_LORAWAN_NEW_SESSION;
    }

    qapla_lorawan_rate rate() const {
        /* Before a join there is no rate, and a network may choose one that is not LoRa: the slowest stands in. */
        const uint8_t index = channels[RADIOLIB_LORAWAN_UPLINK].dr;
        const auto &lora = band->dataRates[isLora(index) ? index : 0].dr.lora;
        return {.spreading_factor = lora.spreadingFactor,
                .bandwidth_khz = uint32_t(lora.bandwidth),
                .transmissions = nbTrans,
                .mac_bytes = fOptsUpLen,
                .dwell_limited = dwellTimeUp > 0,
                .max_duty_cycle = uint8_t(bufferSession[RADIOLIB_LORAWAN_SESSION_DUTY_CYCLE] & 0x0F)};
    }

    qapla_lorawan_status send(const qapla_lorawan_uplink &uplink, qapla_lorawan_outcome &outcome) {
        if (!isActivated())
            return QAPLA_LORAWAN_NOT_JOINED;
        fCntUp = uplink.frame_counter;
        if (!wakeRadio())
            return QAPLA_LORAWAN_FAILED;

        timeWindows(uplink.may_doze && rxDelays[RADIOLIB_LORAWAN_RX2] <= LONGEST_DOZING_DELAY_MS);
        setDeviceStatus(uplink.battery);
        lastToA = 0;
        const uint8_t port = uplink.length ? uplink.port : RADIOLIB_LORAWAN_FPORT_MAC_COMMAND;
        LoRaWANEvent_t downlink = {};
        size_t downlinkLength = 0;
        const int16_t window = LoRaWANNode::sendReceive(uplink.bytes, uplink.length, port, outcome.downlink.bytes,
                                                        &downlinkLength, uplink.confirmed, nullptr, &downlink);
        /* Another node's downlink in our window is an error too, but comes after a whole transmission. */
        if (window < 0 && lastToA == 0)
            return isActivated() ? QAPLA_LORAWAN_FAILED : QAPLA_LORAWAN_NOT_JOINED;
        if (window > 0) {
            outcome.heard_network = true;
            outcome.downlink_port = downlink.fPort;
            outcome.downlink.length = downlinkLength;
            radio.describeSignal(outcome.downlink);
        }
        return QAPLA_LORAWAN_SENT;
    }

  private:
    /* RadioLib calls this from within itself, to send long MAC answers at once and behind the ledger's back. They are
     * queued for the next uplink instead, as many as fit its header. The network asks again for the rest. */
    int16_t sendReceive(const uint8_t *answers, size_t length, uint8_t, bool, LoRaWANEvent_t *,
                        LoRaWANEvent_t *) override {
        isMACPayload = false;
        fOptsUpLen = 0;
        while (fOptsUpLen < length) {
            uint8_t answerBytes = 0;
            getMacLen(answers[fOptsUpLen], &answerBytes, RADIOLIB_LORAWAN_UPLINK, true);
            if (fOptsUpLen + answerBytes > RADIOLIB_LORAWAN_FHDR_FOPTS_MAX_LEN)
                break;
            fOptsUpLen += answerBytes;
        }
        memcpy(fOptsUp, answers, fOptsUpLen);
        return RADIOLIB_ERR_NONE;
    }
    using LoRaWANNode::sendReceive;

    void timeWindows(bool dozing) {
        const RadioLibTime_t driftMs = dozing ? rxDelays[RADIOLIB_LORAWAN_RX2] * DOZING_ERROR_PERCENT / 100 : 0;
        scanGuard = 2 * (WINDOW_MARGIN_MS + driftMs);
        setSleepFunction(dozing ? dozeWhileRadioSleeps : nullptr);
    }

    bool wakeRadio() {
        scheduleTransmission(0); /* or the stack would wait for its restarted clock to pass the last uplink's time */
        /* Any channel of the band will do: the stack sets its own before each transmission. */
        return radio.wake({band->rx2.freq * 100, 9, 125, 10}, ANTENNA_GAIN_DB);
    }

    bool isLora(uint8_t index) const {
        return index < RADIOLIB_LORAWAN_CHANNEL_NUM_DATARATES && band->dataRates[index].modem == RADIOLIB_MODEM_LORA;
    }

    /* Every plan lists its 125 kHz rates first, from the slowest. */
    uint8_t dataRateOf(uint32_t spreadingFactor) const {
        const uint32_t slowest = band->dataRates[0].dr.lora.spreadingFactor;
        return spreadingFactor < slowest ? slowest - spreadingFactor : 0;
    }
};

/* Built on first use, because its constructor touches the radio, which another file constructs. */
Stack &stack() {
    static Stack instance;
    return instance;
}

bool begin(void *, const qapla_lorawan_identity *identity, const uint8_t *saved, size_t length) {
    srand(esp_random()); /* picks the channels; RadioLib seeds it only when it joins */
    stack() = Stack(bandOf(identity->region), identity->sub_band);
    /* No network key selects LoRaWAN 1.0.x. */
    stack().beginOTAA(euiNumber(identity->join_eui), euiNumber(identity->dev_eui), nullptr, identity->app_key);
    return length == NONCES_BYTES + SESSION_BYTES && stack().resume(saved);
}

bool join(void *, uint16_t devNonce, uint32_t spreadingFactor) {
    stack() = stack().withoutSession();
    const bool accepted = stack().join(devNonce, spreadingFactor);
    radio.rest();
    return accepted;
}

qapla_lorawan_rate rate(void *) {
    return stack().rate();
}

qapla_lorawan_status send(void *, const qapla_lorawan_uplink *uplink, qapla_lorawan_outcome *outcome) {
    const qapla_lorawan_status status = stack().send(*uplink, *outcome);
    radio.rest();
    return status;
}

size_t save(void *, uint8_t *saved) {
    memcpy(saved, stack().getBufferNonces(), NONCES_BYTES);
    memcpy(saved + NONCES_BYTES, stack().getBufferSession(), SESSION_BYTES);
    return NONCES_BYTES + SESSION_BYTES;
}

} // namespace

qapla_lorawan radio_lorawan() {
    if (!HAS_RADIO)
        return {};
    return {.context = nullptr, .begin = begin, .join = join, .rate = rate, .send = send, .save = save};
}
