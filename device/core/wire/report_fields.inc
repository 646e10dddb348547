/* Written by `python -m qapla_gateway.wire.generate` from the description of the fields. */

static void put_bands(writer *out, const qapla_report *report) {
    for (int i = 0; i < report->bands.count && i < 3; i++) {
        put_half(out, report->bands.changes[i].low_hz);
        put_half(out, report->bands.changes[i].high_hz);
        put(out, 8, (uint32_t)nearest(2.0f * report->bands.changes[i].change_db, -128.0f, 127.0f));
    }
}

static void put_forecast(writer *out, const qapla_report *report) {
    put_half(out, report->forecast.in_24h[0]);
    put_half(out, report->forecast.in_24h[1]);
    put_half(out, report->forecast.in_24h[2]);
    put_half(out, report->forecast.in_72h[0]);
    put_half(out, report->forecast.in_72h[1]);
    put_half(out, report->forecast.in_72h[2]);
    put_log(out, 8, (qapla_log_scale){7, 18, 8.0f, false}, report->forecast.water_earliest_h);
    put_log(out, 8, (qapla_log_scale){7, 18, 8.0f, false}, report->forecast.water_latest_h);
}

static void put_plot(writer *out, const qapla_report *report) {
    put_half(out, report->plot.field_capacity);
    put_half(out, report->plot.refill_point);
    put_half(out, report->plot.temperature_c);
    put_log(out, 8, (qapla_log_scale){8, 20, 3600.0f, false}, report->plot.watered_ago_s);
    put(out, 8, report->plot.refill_set_by_user);
}

static void put_learning(writer *out, const qapla_report *report) {
    put(out, 8, report->learning.phase);
    put(out, 8, (uint32_t)nearest(100.0f * report->learning.progress, 0.0f, 100.0f));
    put_half(out, report->learning.loss);
    put_count(out, 32, report->learning.steps);
}

static void put_health(writer *out, const qapla_report *report) {
    put(out, 8, report->health.firmware[0]);
    put(out, 8, report->health.firmware[1]);
    put(out, 8, report->health.firmware[2]);
    put_count(out, 16, report->health.restarts);
    put(out, 16, (uint32_t)nearest(10.0f * report->health.airtime_s, 0.0f, 65535.0f));
    put_count(out, 24, report->health.interval_s);
    put(out, 8, report->health.notices);
}

static void put_usage(writer *out, const qapla_report *report) {
    put(out, 24, (uint32_t)nearest(10.0f * report->usage.run_hours, 0.0f, 8000000.0f));
    put_count(out, 16, report->usage.starts);
}

static void put_condition(writer *out, const qapla_report *report) {
    put(out, 3, report->condition.finding);
    put(out, 2, report->condition.zone);
    put(out, 3, report->condition.level_trend);
}

static void put_velocity(writer *out, const qapla_report *report) {
    put_log(out, 8, (qapla_log_scale){8, 28, 0.25f, false}, report->velocity.velocity_mm_s);
}

static void put_probe(writer *out, const qapla_report *report) {
    put(out, 3, report->probe.unit);
    put(out, 1, report->probe.reached_deepest);
    put(out, 1, report->probe.thermometer_doubted);
}

static void put_waveform(writer *out, const qapla_report *report) {
    put_half(out, report->waveform.peak_g);
    put_half(out, report->waveform.kurtosis);
    put_half(out, report->waveform.shaft_hz);
}

static void put_zones(writer *out, const qapla_report *report) {
    put_half(out, report->zones.limits_mm_s[0]);
    put_half(out, report->zones.limits_mm_s[1]);
    put_half(out, report->zones.limits_mm_s[2]);
}

static void put_depths(writer *out, const qapla_report *report) {
    put(out, 8, (uint32_t)nearest(1.0f * report->depths.depths_cm[0], 1.0f, 255.0f));
    put(out, 8, (uint32_t)nearest(1.0f * report->depths.depths_cm[1], 1.0f, 255.0f));
    put(out, 8, (uint32_t)nearest(1.0f * report->depths.depths_cm[2], 1.0f, 255.0f));
    put_half(out, report->depths.deeper[0]);
    put_half(out, report->depths.deeper[1]);
    put_half(out, report->depths.deeper_field_capacity[0]);
    put_half(out, report->depths.deeper_field_capacity[1]);
}

static void put_refusal(writer *out, const qapla_report *report) {
    put(out, 4, report->refusal.refused_id);
}

static void put_skill(writer *out, const qapla_report *report) {
    put_half(out, report->skill.model_error);
    put_half(out, report->skill.naive_error);
    put_count(out, 24, report->skill.parameters);
}

static void put_summary(writer *out, const qapla_report *report) {
    put(out, 3, QAPLA_WIRE_VERSION);
    put(out, 2, report->kind);
    put(out, 3, report->cause);
    put(out, 4, report->state);
    put(out, 4, report->command_id);
    put(out, 13, report->sequence);
    put(out, 2, report->episode);
    put(out, 1, report->missed_alarm);
    put_log(out, 6, (qapla_log_scale){6, 4, 60.0f, false}, report->age_s);
    put_log(out, 5, (qapla_log_scale){5, 4, 900.0f, true}, report->next_within_s);
    put(out, 5, (uint32_t)nearest(20.0f * report->battery_v - 54.0f, 1.0f, 31.0f));
    if (report->kind == QAPLA_KIND_VIBRATION) {
        put(out, 1, report->vibration.running);
        put_log(out, 7, (qapla_log_scale){7, 9, 600.0f, false}, report->vibration.stretch_s);
        put_log(out, 8, (qapla_log_scale){8, 15, 0.0005f, false}, report->vibration.rms_g);
        put_log(out, 8, (qapla_log_scale){8, 24, 0.125f, false}, report->vibration.score);
    }
    if (report->kind == QAPLA_KIND_SOIL) {
        put_half(out, report->soil.moisture);
        put(out, 1, report->soil.watered);
        put_log(out, 7, (qapla_log_scale){7, 18, 8.0f, false}, report->soil.water_in_h);
    }
}

static const section SECTIONS[] = {
    {1, put_bands},
    {2, put_forecast},
    {3, put_plot},
    {4, put_learning},
    {5, put_health},
    {6, put_usage},
    {7, put_condition},
    {8, put_velocity},
    {9, put_probe},
    {10, put_refusal},
    {16, put_waveform},
    {17, put_zones},
    {18, put_depths},
    {19, put_skill},
};
