package bench;

import java.util.List;

/** The SQL operations, over any engine. Their text comes from the harness. */
public final class Statements {
    public interface Engine {
        /** Runs the request's text, and returns any rows. */
        List<? extends List<?>> run(Request request, Object... arguments);
    }

    private Statements() {}

    public static void add(Driver driver, String way, Engine engine) {
        driver.work("query", way, r -> Driver.rows(engine.run(r)));
        driver.work("join", way, r -> Driver.rows(engine.run(r)));
        driver.work("by-key", way, r -> Callers.run(r, id -> digest(engine.run(r, id))));
        driver.work("by-index", way, r -> Callers.run(r, id -> digest(engine.run(r, Customer.of(id).name))));
        driver.work("insert", way, r -> Callers.run(r, id -> {
            Customer customer = Customer.of(id);
            engine.run(r, id, customer.name, customer.segment);
            return 0;
        }));
    }

    private static long digest(List<? extends List<?>> customers) {
        long sum = 0;
        for (List<?> row : customers) {
            sum += (Long) row.get(0) + row.get(1).hashCode() + (Integer) row.get(2);
        }
        return sum;
    }
}
