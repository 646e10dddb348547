/* The sensor connector. It has its own SPI controller, so a sensor's cable or a dead sensor cannot disturb the radio.
 *
 *   line      SPI    analog   RS-485
 *   in        MISO   probe    RO
 *   out       MOSI   1-Wire   DI
 *   clock     SCK             DE and /RE
 *   select    CS
 */
#include "driver/spi_master.h"
#include "driver/uart.h"
#include "esp_adc/adc_cali_scheme.h"
#include "esp_adc/adc_oneshot.h"
#include "esp_attr.h"
#include "esp_rom_sys.h"
#include "esp_timer.h"
#include "freertos/FreeRTOS.h"
#include "soc/rtc.h"

#include "drivers/analog.h"
#include "parts.h"

#define SENSOR_SPI SPI3_HOST
#define SENSOR_UART UART_NUM_1

enum { SUPPLY_RISE_MS = 2, UART_BUFFER_BYTES = 256, UART_SEND_TIMEOUT_MS = 500 };
/* A burst is over a second of polling the bus, and a vibration node's largest use of charge. */
enum { CAPTURING_CPU_MHZ = 80 };

static spi_device_handle_t spi;
static portMUX_TYPE timing_lock = portMUX_INITIALIZER_UNLOCKED;

/* From 80 MHz up the PLL runs on, so the buses, the memories, USB and the timers keep their speed. */
static void set_cpu_mhz(uint32_t frequency_mhz) {
    rtc_cpu_freq_config_t config;
    if (!rtc_clk_cpu_freq_mhz_to_config(frequency_mhz, &config))
        return;
    portENTER_CRITICAL(&timing_lock);
    rtc_clk_cpu_freq_set_config_fast(&config);
    portEXIT_CRITICAL(&timing_lock);
}

static void open_spi(uint32_t clock_hz) {
    const spi_bus_config_t lines = {
        .mosi_io_num = BOARD_SENSOR_OUT,
        .miso_io_num = BOARD_SENSOR_IN,
        .sclk_io_num = BOARD_SENSOR_CLOCK,
        .quadwp_io_num = -1,
        .quadhd_io_num = -1,
    };
    const spi_device_interface_config_t sensor = {
        .mode = 3, .clock_speed_hz = clock_hz, .spics_io_num = BOARD_SENSOR_SELECT, .queue_size = 1};
    ESP_ERROR_CHECK(spi_bus_initialize(SENSOR_SPI, &lines, SPI_DMA_DISABLED));
    ESP_ERROR_CHECK(spi_bus_add_device(SENSOR_SPI, &sensor, &spi));
    ESP_ERROR_CHECK(spi_device_acquire_bus(spi, portMAX_DELAY)); /* or each transfer would take the bus's lock */
    gpio_set_pull_mode(BOARD_SENSOR_IN, GPIO_PULLDOWN_ONLY);     /* no sensor reads as zeros */
    set_cpu_mhz(CAPTURING_CPU_MHZ);
}

static void open_rs485(uint32_t baud) {
    const uart_config_t format = {
        .baud_rate = baud,
        .data_bits = UART_DATA_8_BITS,
        .parity = UART_PARITY_DISABLE,
        .stop_bits = UART_STOP_BITS_1,
        .source_clk = UART_SCLK_DEFAULT,
    };
    ESP_ERROR_CHECK(uart_driver_install(SENSOR_UART, UART_BUFFER_BYTES, 0, 0, NULL, 0));
    ESP_ERROR_CHECK(uart_param_config(SENSOR_UART, &format));
    ESP_ERROR_CHECK(uart_set_mode(SENSOR_UART, UART_MODE_RS485_HALF_DUPLEX)); /* RTS drives DE */
    ESP_ERROR_CHECK(
        uart_set_pin(SENSOR_UART, BOARD_SENSOR_OUT, BOARD_SENSOR_IN, BOARD_SENSOR_CLOCK, UART_PIN_NO_CHANGE));
    gpio_set_pull_mode(BOARD_SENSOR_IN, GPIO_PULLUP_ONLY); /* RO floats while we send */
}

static void open_one_wire(void) {
    gpio_set_level(BOARD_SENSOR_OUT, 1);
    board_configure_pin(BOARD_SENSOR_OUT, GPIO_MODE_INPUT_OUTPUT_OD, GPIO_PULLUP_ONLY);
}

static void power_up(void *context, qapla_bus_kind kind, uint32_t bits_per_s) {
    gpio_set_level(BOARD_SENSOR_POWER, 1);
    board_delay_ms(SUPPLY_RISE_MS);
    switch (kind) {
    case QAPLA_BUS_SPI:
        open_spi(bits_per_s);
        break;
    case QAPLA_BUS_ANALOG:
        open_one_wire();
        break;
    case QAPLA_BUS_RS485:
        open_rs485(bits_per_s);
        break;
    }
}

static void power_down(void *context) {
    if (spi) {
        set_cpu_mhz(CONFIG_ESP_DEFAULT_CPU_FREQ_MHZ);
        spi_device_release_bus(spi);
        ESP_ERROR_CHECK(spi_bus_remove_device(spi));
        ESP_ERROR_CHECK(spi_bus_free(SENSOR_SPI));
        spi = NULL;
    }
    if (uart_is_driver_installed(SENSOR_UART))
        ESP_ERROR_CHECK(uart_driver_delete(SENSOR_UART));
    /* ESP-IDF leaves a freed pin pulled up. */
    const int lines[] = {BOARD_SENSOR_IN, BOARD_SENSOR_OUT, BOARD_SENSOR_CLOCK, BOARD_SENSOR_SELECT};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        board_configure_pin(lines[i], GPIO_MODE_DISABLE, GPIO_FLOATING);
    gpio_set_level(BOARD_SENSOR_POWER, 0);
}

static void delay_us(void *context, uint32_t duration_us) {
    if (duration_us >= 1000)
        board_delay_ms(duration_us / 1000);
    esp_rom_delay_us(duration_us % 1000);
}

static uint32_t clock_us(void *context) {
    return (uint32_t)esp_timer_get_time();
}

static void spi_exchange(void *context, uint8_t *bytes, size_t length) {
    spi_transaction_t transfer = {.length = 8 * length, .tx_buffer = bytes, .rx_buffer = bytes};
    ESP_ERROR_CHECK(spi_device_polling_transmit(spi, &transfer));
}

/* The converter is released each time, so that it draws nothing in sleep. A failed conversion reads 0. */
static uint32_t analog_mv(void *context, qapla_analog_input input) {
    adc_cali_curve_fitting_config_t curve = {.atten = ADC_ATTEN_DB_12, .bitwidth = ADC_BITWIDTH_12};
    const adc_oneshot_chan_cfg_t channel = {.atten = curve.atten, .bitwidth = curve.bitwidth};
    const int pin = input == QAPLA_INPUT_BATTERY ? BOARD_BATTERY : BOARD_SENSOR_IN;
    adc_cali_handle_t calibration;
    if (pin < 0 || adc_oneshot_io_to_channel(pin, &curve.unit_id, &curve.chan) != ESP_OK ||
        adc_cali_create_scheme_curve_fitting(&curve, &calibration) != ESP_OK)
        return 0;

    adc_oneshot_unit_handle_t converter;
    int count = 0, voltage_mv = 0;
    ESP_ERROR_CHECK(adc_oneshot_new_unit(&(adc_oneshot_unit_init_cfg_t){.unit_id = curve.unit_id}, &converter));
    ESP_ERROR_CHECK(adc_oneshot_config_channel(converter, curve.chan, &channel));
    if (adc_oneshot_read(converter, curve.chan, &count) == ESP_OK)
        adc_cali_raw_to_voltage(calibration, count, &voltage_mv);
    ESP_ERROR_CHECK(adc_oneshot_del_unit(converter));
    ESP_ERROR_CHECK(adc_cali_delete_scheme_curve_fitting(calibration));
    return qapla_analog_mv(count, voltage_mv);
}

/* Holds the line low, lets go, and samples it, with interrupts off and no code in flash. */
static IRAM_ATTR NOINLINE_ATTR bool one_wire_pulse(uint32_t low_us, uint32_t until_sample_us, uint32_t rest_us) {
    portENTER_CRITICAL(&timing_lock);
    gpio_set_level(BOARD_SENSOR_OUT, 0);
    esp_rom_delay_us(low_us);
    gpio_set_level(BOARD_SENSOR_OUT, 1);
    esp_rom_delay_us(until_sample_us);
    bool high = gpio_get_level(BOARD_SENSOR_OUT);
    portEXIT_CRITICAL(&timing_lock);
    esp_rom_delay_us(rest_us);
    return high;
}

static bool one_wire_reset(void *context) {
    return !one_wire_pulse(480, 70, 410);
}

/* The DS18B20's bit is valid for 15 us from the start of the slot. */
static bool one_wire_slot(void *context, bool bit) {
    return bit ? one_wire_pulse(3, 9, 58) : one_wire_pulse(62, 0, 10);
}

static void rs485_write(void *context, const uint8_t *bytes, size_t length) {
    uart_flush_input(SENSOR_UART);
    uart_write_bytes(SENSOR_UART, bytes, length);
    uart_wait_tx_done(SENSOR_UART, pdMS_TO_TICKS(UART_SEND_TIMEOUT_MS));
}

static bool rs485_read(void *context, uint8_t *byte, uint32_t timeout_ms) {
    return uart_read_bytes(SENSOR_UART, byte, 1, pdMS_TO_TICKS(timeout_ms)) == 1;
}

qapla_bus sensor_bus_start(void) {
    board_configure_pin(BOARD_SENSOR_POWER, GPIO_MODE_OUTPUT, GPIO_FLOATING);
    gpio_set_drive_capability(BOARD_SENSOR_POWER, GPIO_DRIVE_CAP_3); /* it feeds small sensors itself */
    power_down(NULL);
    return (qapla_bus){
        .power_up = power_up,
        .power_down = power_down,
        .delay_us = delay_us,
        .clock_us = clock_us,
        .spi_exchange = spi_exchange,
        .analog_mv = analog_mv,
        .one_wire_reset = one_wire_reset,
        .one_wire_slot = one_wire_slot,
        .rs485_write = rs485_write,
        .rs485_read = rs485_read,
    };
}
