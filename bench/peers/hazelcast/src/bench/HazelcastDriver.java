package bench;

import com.hazelcast.client.HazelcastClient;
import com.hazelcast.core.DistributedObject;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.core.IExecutorService;
import com.hazelcast.instance.BuildInfoProvider;
import com.hazelcast.map.IMap;
import java.nio.file.Files;

/** A member of Hazelcast, or the smart client that drives three. */
public final class HazelcastDriver {
    static final String SALES = "sales";

    private final HazelcastInstance client;
    private IMap<Long, Sale> sales;

    private HazelcastDriver(HazelcastInstance client) {
        this.client = client;
    }

    public static void main(String[] args) throws Exception {
        Driver driver = new Driver();
        Launch launch = Launch.parse(args);
        if (launch.is("client")) {
            HazelcastInstance client = HazelcastClient.newHazelcastClient(HazelcastSettings.client(launch));
            new HazelcastDriver(client).addTo(driver);
            HazelcastDataset.addTo(driver, client);
            HazelcastTables.addTo(driver, client);
        } else {
            HazelcastInstance member = Hazelcast.newHazelcastInstance(HazelcastSettings.member(launch));
            driver.chore("wordcount", "executor", r -> Files.writeString(r.path("output"),
                member.getExecutorService("default").submit(new HazelcastJobs.CountWords(r.text("input"))).get()));
        }
        driver.serve(BuildInfoProvider.getBuildInfo().getVersion());
    }

    private void addTo(Driver driver) {
        IExecutorService executor = client.getExecutorService("default");
        driver.work("nodes", "", r -> client.getCluster().getMembers().size());
        driver.work("naps", "executor", r -> new HazelcastNaps(client, r).run());
        driver.chore("create", "", r -> sales = client.getMap(r.text("text").equals("scan") ? HazelcastSettings.QUERIED + SALES : SALES));
        driver.chore("drop", "", r -> drop());
        driver.work("size", "", r -> sales.size());
        driver.work("load", "setAllAsync", this::load);
        driver.work("scan", "aggregator", r -> sales.aggregate(new HazelcastJobs.SumByRegion()).rows());
        driver.call("get", "smart client", id -> sales.get(id).digest());
        driver.call("near", "executor", id -> executor.submitToKeyOwner(new HazelcastJobs.CustomerOf(id), id).get());
        driver.call("put", "smart client", id -> {
            sales.set(id, Sale.of(id));
            return 0;
        });
    }

    private long load(Request request) {
        try (var loader = new HazelcastLoader<>(sales)) {
            return Driver.feed(request, id -> loader.put(id, Sale.of(id)));
        }
    }

    private void drop() {
        for (DistributedObject object : client.getDistributedObjects()) {
            if (object instanceof IMap && !object.getName().startsWith("__")) {
                object.destroy();
            }
        }
    }
}
