package bench;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.apache.ignite.Ignite;
import org.apache.ignite.IgniteCache;
import org.apache.ignite.IgniteCompute;
import org.apache.ignite.IgniteDataStreamer;
import org.apache.ignite.Ignition;
import org.apache.ignite.cluster.ClusterState;
import org.apache.ignite.lang.IgniteFuture;

/** A server of Apache Ignite, or the thick client that drives three. */
public final class IgniteDriver {
    static final String SALES = "sales";

    private final Ignite ignite;
    private final IgniteCompute compute;
    private IgniteCache<Long, Sale> sales;

    private IgniteDriver(Ignite ignite) {
        this.ignite = ignite;
        this.compute = ignite.compute();
    }

    public static void main(String[] args) throws Exception {
        Driver driver = new Driver();
        Launch launch = Launch.parse(args);
        Ignite ignite = Ignition.start(IgniteSettings.node(launch));
        if (launch.is("client")) {
            ignite.cluster().state(ClusterState.ACTIVE);
            new IgniteDriver(ignite).addTo(driver);
            IgniteTables.addTo(driver, ignite);
        }
        driver.chore("wordcount", "compute", r ->
            Files.writeString(r.path("output"), ignite.compute().call(new IgniteJobs.CountWords(r.text("input")))));
        driver.serve(ignite.version().toString());
    }

    private void addTo(Driver driver) {
        driver.work("nodes", "", r -> ignite.cluster().forServers().nodes().size());
        driver.work("naps", "compute task", this::naps);
        driver.chore("create", "", r -> sales = ignite.createCache(IgniteSettings.cache(SALES)));
        driver.chore("drop", "", r -> ignite.destroyCache(SALES));
        driver.work("size", "", r -> sales.sizeLong());
        driver.work("load", "data streamer", this::load);
        driver.work("scan", "affinity calls", r -> scan());
        driver.call("get", "thick client", id -> sales.get(id).digest());
        driver.call("near", "affinity call", id -> compute.affinityCall(SALES, id, new IgniteJobs.CustomerOf(id)));
        driver.call("put", "thick client", id -> {
            sales.put(id, Sale.of(id));
            return 0;
        });
    }

    private long naps(Request request) {
        long millis = request.number("each") / 1_000_000;
        IgniteCompute pool = millis > 0 ? compute.withExecutor(IgniteSettings.SLOTS) : compute;
        return pool.execute(new IgniteJobs.Naps(millis), (int) request.number("count"));
    }

    private long load(Request request) {
        try (IgniteDataStreamer<Long, Sale> streamer = ignite.dataStreamer(SALES)) {
            streamer.allowOverwrite(false);
            return Driver.feed(request, id -> streamer.addData(id, Sale.of(id)));
        }
    }

    private String scan() {
        List<IgniteFuture<Totals>> parts = new ArrayList<>();
        for (int partition = 0; partition < IgniteSettings.PARTITIONS; partition++) {
            parts.add(compute.affinityCallAsync(List.of(SALES), partition, new IgniteJobs.SumPartition(partition)));
        }
        Totals totals = new Totals();
        parts.forEach(part -> totals.addAll(part.get()));
        return totals.rows();
    }
}
