package bench;

import com.hazelcast.client.config.ClientConfig;
import com.hazelcast.config.Config;
import com.hazelcast.config.InMemoryFormat;
import com.hazelcast.config.JoinConfig;
import com.hazelcast.config.MapConfig;
import com.hazelcast.config.NetworkConfig;

/** How Hazelcast is set up. docs/benchmark.md gives the reasons. */
final class HazelcastSettings {
    /** Begins the names of maps that keep objects, which queries read faster and gets and puts more slowly than bytes. */
    static final String QUERIED = "queried-";

    /** An executor with as many threads as a Grid node has slots. */
    static final String SLOTS = "slots";

    private HazelcastSettings() {}

    static Config member(Launch launch) {
        Config config = new Config()
            .setProperty("hazelcast.phone.home.enabled", "false")
            .setProperty("hazelcast.socket.bind.any", "false")
            .setProperty("hazelcast.wait.seconds.before.join", "0")
            .setLiteMember(launch.is("worker"))
            .addMapConfig(map("default"))
            .addMapConfig(map(QUERIED + "*").setInMemoryFormat(InMemoryFormat.OBJECT));
        config.getJetConfig().setEnabled(launch.setup().equals("memory"));
        config.getMetricsConfig().setEnabled(false);
        config.getExecutorConfig("default").setStatisticsEnabled(false);
        config.getExecutorConfig(SLOTS).setPoolSize(Launch.CORES);
        HazelcastSerializers.addTo(config.getSerializationConfig());

        NetworkConfig network = config.getNetworkConfig().setPort(launch.port()).setPortAutoIncrement(false);
        network.getInterfaces().setEnabled(true).addInterface(Launch.LOOPBACK);
        JoinConfig join = network.getJoin();
        join.getAutoDetectionConfig().setEnabled(false);
        join.getMulticastConfig().setEnabled(false);
        join.getTcpIpConfig().setEnabled(!launch.is("embedded")).setMembers(launch.servers());
        return config;
    }

    static ClientConfig client(Launch launch) {
        ClientConfig config = new ClientConfig().setProperty("hazelcast.phone.home.enabled", "false");
        config.getNetworkConfig().setAddresses(launch.servers()).getAutoDetectionConfig().setEnabled(false);
        config.getMetricsConfig().setEnabled(false);
        HazelcastSerializers.addTo(config.getSerializationConfig());
        return config;
    }

    private static MapConfig map(String name) {
        return new MapConfig(name).setBackupCount(Launch.COPIES - 1).setStatisticsEnabled(false);
    }
}
