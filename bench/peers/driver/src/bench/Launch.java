package bench;

import java.util.List;

/**
 * What the harness tells a JVM on its command line.
 *
 * @param role "server", "worker" for one that holds no data, "client", or "embedded" for a lone server that is its own client
 * @param setup "cold", "files", "idle", "memory" or "disk"
 * @param port a free port, by which the cluster knows a server
 * @param secondPort another free port
 * @param servers the servers' addresses
 */
public record Launch(String role, String setup, String folder, int port, int secondPort, List<String> servers) {
    public static final String LOOPBACK = "127.0.0.1";
    public static final int COPIES = 3;
    public static final int CORES = Runtime.getRuntime().availableProcessors();

    public static Launch parse(String[] args) {
        return new Launch(args[0], args[1], args[2], Integer.parseInt(args[3]), Integer.parseInt(args[4]),
            List.of(args).subList(5, args.length));
    }

    public boolean is(String role) {
        return this.role.equals(role);
    }
}
