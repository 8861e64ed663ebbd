package bench;

import java.util.List;
import org.apache.ignite.cache.CacheAtomicityMode;
import org.apache.ignite.cache.CacheWriteSynchronizationMode;
import org.apache.ignite.cache.affinity.rendezvous.RendezvousAffinityFunction;
import org.apache.ignite.configuration.CacheConfiguration;
import org.apache.ignite.configuration.DataRegionConfiguration;
import org.apache.ignite.configuration.DataStorageConfiguration;
import org.apache.ignite.configuration.ExecutorConfiguration;
import org.apache.ignite.configuration.IgniteConfiguration;
import org.apache.ignite.configuration.WALMode;
import org.apache.ignite.spi.communication.tcp.TcpCommunicationSpi;
import org.apache.ignite.spi.discovery.tcp.TcpDiscoverySpi;
import org.apache.ignite.spi.discovery.tcp.ipfinder.vm.TcpDiscoveryVmIpFinder;

/** How Ignite is set up. docs/benchmark.md gives the reasons. */
final class IgniteSettings {
    static final int PARTITIONS = 32;

    /** An executor with as many threads as a Grid node has slots. */
    static final String SLOTS = "slots";

    private IgniteSettings() {}

    static IgniteConfiguration node(Launch launch) {
        List<String> servers = launch.is("embedded") ? List.of(Launch.LOOPBACK + ":" + launch.port()) : launch.servers();
        IgniteConfiguration config = new IgniteConfiguration()
            .setClientMode(launch.is("client"))
            .setWorkDirectory(launch.folder())
            .setLocalHost(Launch.LOOPBACK)
            .setDiscoverySpi(new TcpDiscoverySpi()
                .setLocalPort(launch.port())
                .setLocalPortRange(0)
                .setIpFinder(new TcpDiscoveryVmIpFinder().setAddresses(servers)))
            .setCommunicationSpi(new TcpCommunicationSpi().setLocalPort(launch.secondPort()).setLocalPortRange(0))
            .setConnectorConfiguration(null)
            .setClientConnectorConfiguration(null)
            .setMetricsLogFrequency(0)
            .setExecutorConfiguration(new ExecutorConfiguration(SLOTS).setSize(Launch.CORES));
        if (launch.setup().equals("disk")) {
            config.setStripedPoolSize(PARTITIONS).setDataStorageConfiguration(new DataStorageConfiguration()
                .setWalMode(WALMode.FSYNC)
                .setDefaultDataRegionConfiguration(new DataRegionConfiguration().setPersistenceEnabled(true)));
        }
        return config;
    }

    static <K, V> CacheConfiguration<K, V> cache(String name) {
        return new CacheConfiguration<K, V>(name)
            .setAtomicityMode(CacheAtomicityMode.ATOMIC)
            .setBackups(Launch.COPIES - 1)
            .setWriteSynchronizationMode(CacheWriteSynchronizationMode.FULL_SYNC)
            .setReadFromBackup(false)
            .setAffinity(new RendezvousAffinityFunction(false, PARTITIONS));
    }
}
