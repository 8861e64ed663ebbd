package bench;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Map;
import java.util.TreeMap;

/** The temperatures of a station, in tenths of a degree. */
final class Readings implements Serializable {
    private long min = Long.MAX_VALUE, max = Long.MIN_VALUE, sum, count;

    Readings add(long min, long max, long sum, long count) {
        this.min = Math.min(this.min, min);
        this.max = Math.max(this.max, max);
        this.sum += sum;
        this.count += count;
        return this;
    }

    Readings addAll(Readings other) {
        return add(other.min, other.max, other.sum, other.count);
    }

    /** Returns a line for each station, in order. */
    static String text(Map<String, Readings> stations) {
        StringBuilder text = new StringBuilder();
        new TreeMap<>(stations).forEach((name, r) -> text.append("%s\t{\"min\":%s,\"mean\":%s,\"max\":%s}\n"
            .formatted(name, degrees(r.min), degrees(Math.round((double) r.sum / r.count)), degrees(r.max))));
        return text.toString();
    }

    private static String degrees(long tenths) {
        return BigDecimal.valueOf(tenths, 1).stripTrailingZeros().toPlainString();
    }
}
