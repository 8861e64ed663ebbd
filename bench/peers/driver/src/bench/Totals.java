package bench;

import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Quantities by region. */
public final class Totals implements Serializable {
    private final Map<Integer, long[]> sums = new HashMap<>();

    public void add(int region, long quantity) {
        sums.computeIfAbsent(region, r -> new long[1])[0] += quantity;
    }

    public void addAll(Totals other) {
        other.sums.forEach((region, sum) -> add(region, sum[0]));
    }

    public String rows() {
        return Driver.rows(new TreeMap<>(sums).entrySet().stream().map(e -> List.of(e.getKey(), e.getValue()[0])).toList());
    }
}
