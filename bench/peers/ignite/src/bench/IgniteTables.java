package bench;

import java.util.List;
import java.util.Set;
import org.apache.ignite.Ignite;
import org.apache.ignite.IgniteCache;
import org.apache.ignite.IgniteDataStreamer;
import org.apache.ignite.cache.QueryEntity;
import org.apache.ignite.cache.QueryIndex;
import org.apache.ignite.cache.affinity.AffinityKeyMapped;
import org.apache.ignite.cache.query.SqlFieldsQuery;

/**
 * The SQL workloads, on whichever engine is on the class path. The tables stay for the next workload, since a client
 * cannot unregister one that has a row cache.
 */
final class IgniteTables {
    private static final String SALES = "SALES";
    private static final String CUSTOMERS = "CUSTOMERS";

    private final Ignite ignite;
    private IgniteCache<?, ?> customers;

    private IgniteTables(Ignite ignite) {
        this.ignite = ignite;
    }

    static void addTo(Driver driver, Ignite ignite) {
        IgniteTables tables = new IgniteTables(ignite);
        driver.chore("stock", "", tables::stock);
        Statements.add(driver, "SQL", (r, arguments) -> tables.run(r, new SqlFieldsQuery(r.text("text")).setArgs(arguments)));
        driver.work("join", "in order, hashed if possible", r -> Driver.rows(tables.run(r,
            new SqlFieldsQuery(r.text("text").replace("SELECT", "SELECT /*+ HASH_JOIN */")).setEnforceJoinOrder(true))));
    }

    private List<List<?>> run(Request request, SqlFieldsQuery query) {
        return customers.query(query.setDistributedJoins(Boolean.parseBoolean(request.text("distributed")))).getAll();
    }

    private void stock(Request request) {
        create(new QueryEntity(SaleKey.class.getName(), Sale.class.getName())
            .setTableName(SALES)
            .addQueryField("id", Long.class.getName(), null)
            .addQueryField("customer", Long.class.getName(), null)
            .addQueryField("region", Integer.class.getName(), null)
            .addQueryField("product", String.class.getName(), null)
            .addQueryField("quantity", Integer.class.getName(), null)
            .addQueryField("price", Double.class.getName(), null)
            .setKeyFields(Set.of("id", "customer")));
        customers = create(new QueryEntity(Long.class.getName(), Customer.class.getName())
            .setTableName(CUSTOMERS)
            .addQueryField("id", Long.class.getName(), null)
            .addQueryField("name", String.class.getName(), null)
            .addQueryField("segment", Integer.class.getName(), null)
            .setKeyFieldName("id")
            .setIndexes(List.of(new QueryIndex("name").setInlineSize(32))));
        try (IgniteDataStreamer<SaleKey, Sale> sales = ignite.dataStreamer(SALES);
             IgniteDataStreamer<Long, Customer> buyers = ignite.dataStreamer(CUSTOMERS)) {
            Driver.feed(request, id -> {
                Sale sale = Sale.of(id);
                sales.addData(new SaleKey(sale), sale);
            });
            for (long id = 0; id < Customer.COUNT; id++) {
                buyers.addData(id, Customer.of(id));
            }
        }
    }

    private IgniteCache<?, ?> create(QueryEntity table) {
        return ignite.getOrCreateCache(IgniteSettings.cache(table.getTableName())
            .setSqlSchema("PUBLIC")
            .setSqlOnheapCacheEnabled(true)
            .setQueryEntities(List.of(table)));
    }

    static final class SaleKey {
        private final long id;

        @AffinityKeyMapped
        private final long customer;

        SaleKey(Sale sale) {
            id = sale.id;
            customer = sale.customer;
        }
    }
}
