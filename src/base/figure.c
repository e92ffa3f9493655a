#include "base/text.h"

#include "base/array.h"
#include <math.h>
#include <string.h>

static const rks_figure unknown = {"unknown"};

static rks_figure three_digits(double value, const char *unit)
{
    rks_figure figure;
    int decimals = fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    snprintf(figure.text, sizeof figure.text, fabs(value) < 1e9 ? "%.*f %s" : "%.*e %s", decimals,
             value, unit);
    return figure;
}

rks_figure rks_seconds(double seconds)
{
    if (!isfinite(seconds)) return unknown;
    if (seconds == 0) return (rks_figure){"0 s"};
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; fabs(seconds) < 0.9995 && unit + 1 < RKS_COUNT(units); unit++)
        seconds *= 1000;
    return three_digits(seconds, units[unit]);
}

rks_figure rks_bytes(double bytes)
{
    if (!isfinite(bytes)) return unknown;
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; fabs(bytes) >= 1023.5 && unit + 1 < RKS_COUNT(units); unit++)
        bytes /= 1024;
    if (unit > 0) return three_digits(bytes, units[unit]);
    rks_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.0f B", bytes);
    return figure;
}

rks_figure rks_count(double count)
{
    if (!isfinite(count)) return unknown;
    char digits[24];
    rks_figure figure = {""};
    if (fabs(count) >= 1e20) {
        snprintf(figure.text, sizeof figure.text, "%.3g", count);
        return figure;
    }
    int length = snprintf(digits, sizeof digits, "%.0f", fabs(count));
    char *at = figure.text;
    if (count < -0.5) *at++ = '-';
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) *at++ = ',';
        *at++ = digits[i];
    }
    return figure;
}

rks_figure rks_percent(double ratio)
{
    if (!isfinite(ratio)) return unknown;
    rks_figure figure;
    snprintf(figure.text, sizeof figure.text, fabs(ratio) < 1e9 ? "%.1f%%" : "%.1e%%", ratio * 100);
    return figure;
}
