package bench;

import com.hazelcast.config.IndexType;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.map.IMap;
import com.hazelcast.partition.PartitionAware;
import com.hazelcast.sql.SqlResult;
import com.hazelcast.sql.SqlRow;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** The SQL workloads. */
final class HazelcastTables {
    private static final String MAPPING = """
        CREATE OR REPLACE MAPPING %s EXTERNAL NAME "%s" (%s) TYPE IMap
        OPTIONS ('keyFormat'='java', 'keyJavaClass'='%s', 'valueFormat'='java', 'valueJavaClass'='%s')""";

    private final HazelcastInstance client;
    private final Map<String, String> spelled = new ConcurrentHashMap<>();

    private HazelcastTables(HazelcastInstance client) {
        this.client = client;
    }

    static void addTo(Driver driver, HazelcastInstance client) {
        HazelcastTables tables = new HazelcastTables(client);
        driver.chore("stock", "", tables::stock);
        Statements.add(driver, "SQL", (r, arguments) -> tables.run(tables.spell(r), arguments));
        driver.work("join", "hash join", r -> Driver.rows(tables.run(hashed(tables.spell(r)))));
    }

    /**
     * A mapping cannot give its key another name, so a customer's id is __key. The distributed join is on an
     * expression, for which anything but a hash join scans the customers once for each sale.
     */
    private String spell(Request request) {
        return spelled.computeIfAbsent(request.text("text"), text -> {
            String keyed = text.contains("sales") ? text.replace("p.id", "p.__key") : text.replaceAll("\\bid\\b", "__key");
            return Boolean.parseBoolean(request.text("distributed")) ? hashed(keyed) : keyed;
        });
    }

    /** The planner joins a table row by row, and anything else through a hash table. */
    private static String hashed(String join) {
        return join.replace("JOIN customers", "JOIN (SELECT __key, max(segment) AS segment FROM customers GROUP BY __key)");
    }

    private List<List<Object>> run(String statement, Object... arguments) {
        List<List<Object>> rows = new ArrayList<>();
        try (SqlResult result = client.getSql().execute(statement, arguments)) {
            if (result.isRowSet()) {
                for (SqlRow row : result) {
                    rows.add(IntStream.range(0, row.getMetadata().getColumnCount()).<Object>mapToObj(row::getObject).toList());
                }
            }
        }
        return rows;
    }

    private void stock(Request request) {
        IMap<Long, Customer> customers = create("customers", Long.class, Customer.class,
            "__key BIGINT, name VARCHAR, segment INTEGER");
        customers.addIndex(IndexType.HASH, "name");
        try (var buyers = new HazelcastLoader<>(customers);
             var sales = new HazelcastLoader<>(create("sales", SaleKey.class, Sale.class,
                 "id BIGINT, customer BIGINT, region INTEGER, product VARCHAR, quantity INTEGER, price DOUBLE"))) {
            Driver.feed(request, id -> {
                Sale sale = Sale.of(id);
                sales.put(new SaleKey(id, sale.customer), sale);
            });
            for (long id = 0; id < Customer.COUNT; id++) {
                buyers.put(id, Customer.of(id));
            }
        }
    }

    private <K, V> IMap<K, V> create(String table, Class<K> key, Class<V> value, String columns) {
        String map = HazelcastSettings.QUERIED + "table-" + table;
        run(MAPPING.formatted(table, map, columns, key.getName(), value.getName()));
        return client.getMap(map);
    }

    /** Puts a sale in the partition of its customer. */
    public record SaleKey(long sale, long buyer) implements PartitionAware<Long> {
        @Override
        public Long getPartitionKey() {
            return buyer;
        }
    }
}
